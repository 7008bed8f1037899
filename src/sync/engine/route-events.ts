import { getBaseName, type Path } from '../../core/path.ts';
import { parseVersion } from '../../core/version.ts';
import { type GuardEvent, OUTSIDE_ACTOR } from '../../guard/events.ts';
import type { HostMessage } from '../../protocol/messages.ts';
import { resolveStaleSave } from '../conflicts/resolve-stale-save.ts';
import type { HostMessageOf } from '../host-connection/connection-types.ts';
import { handleFileEvent } from '../local/handle-file-event.ts';
import { formatPath } from '../model/format.ts';
import type { PathEvent } from '../model/path-events.ts';
import { getReasonCode, type PathState, type WithheldChange } from '../model/path-state.ts';
import { formatReason } from '../model/reasons.ts';
import { getMetadata, updateMetadata } from '../state/sync-tables.ts';
import type { SyncServices } from './services.ts';

/** Passes a guard event to the module that handles it. */
export function routeGuardEvent(services: SyncServices, event: GuardEvent): void {
  const { guardEvents, repoState, gitChanges, privacy, baselines, locks, actors, guard } = services;
  guardEvents.sequence++;
  switch (event.type) {
    case 'saved':
    case 'paths-modified':
      for (const path of event.type === 'saved' ? [event.path] : event.paths) {
        const isByGit = event.type === 'paths-modified' && event.actor !== OUTSIDE_ACTOR;
        if (getBaseName(path) === '.gitignore') gitChanges.recordRuleChange(isByGit ? 'git' : 'user');
        if (getBaseName(path) === '.gitattributes') rereadUnfilteredFiles(services);
      }
      return handleFileEvent(services, event);
    case 'git-overwrite':
      return handleFileEvent(services, event);
    case 'nested-repo-removed':
      return gitChanges.recordRuleChange('user');
    case 'secret-file-detected':
      return privacy.fingerprints.addSecretFile(event.path, event.snapshot, event.template);
    case 'git-changed':
      if (!event.commandExited) return repoState.markUnverified();
      services.reporter.lastGitExitSequence = guardEvents.sequence;
      return repoState.markChanged();
    case 'config-changed':
      services.files.refreshIgnoreRules().catch(services.onError);
      return rereadUnfilteredFiles(services);
    case 'backup-requested':
      return baselines.backUp(event.path);
    case 'lock-acquired':
      return locks.handleAcquired(event);
    case 'lock-released':
      return locks.handleReleased(event.path);
    case 'lock-requested':
      return locks.handleRequest(event);
    case 'stale-check-requested':
      return void resolveStaleSave(services, event.check)
        .catch((error: unknown) => (services.onError(error), 'refused' as const))
        .then((result) => guard.completeStaleSaveCheck(event.id, event.check.path, result));
    case 'operation-refused':
      return services.refusals.record(event);
    case 'actor-started':
      return actors.handleStarted(event.actor);
    case 'actor-ended':
      return actors.handleEnded(event.actor.name);
  }
}

/** The attributes or the settings have changed, so a filter may apply now. */
function rereadUnfilteredFiles({ paths }: SyncServices): void {
  for (const path of paths.list('local', 'withheld')) {
    const { actor, reason } = paths.get(path).local as WithheldChange;
    if (reason.code === 'filter-missing' || reason.code === 'filter-required')
      paths.dispatch(path, { type: 'changed', change: { actor, source: 'mount' } });
  }
}

/** Passes a host message to the modules that handle it, after the replica has. */
export function routeHostMessage(services: SyncServices, message: HostMessage): void {
  const { host, locks, claims, sender, applier, blobFetcher, packs, onError } = services;
  host.handleMessage(message);
  switch (message.type) {
    case 'snapshot':
      return handleSnapshot(services, message);
    case 'granted':
    case 'denied':
      for (const client of [locks, claims])
        client.handleReply(message.id, message.type === 'denied' ? message.conflictingLock : undefined);
      return;
    case 'locked':
      return locks.publishRemoteLocks(message.locks);
    case 'unlocked':
      locks.handleUnlocked(message);
      return sender.retryDeferred();
    case 'claims':
      claims.publishToGuard();
      return sender.retryDeferred();
    case 'delegation-granted':
      return locks.handleDelegation();
    case 'recall':
      return locks.returnDelegation();
    case 'saved':
      for (const entry of message.entries) {
        if (entry.bytes) blobFetcher.handleBlob(parseVersion(entry.version)?.blob ?? '', entry.bytes);
        applier.handleEntry(entry);
      }
      return;
    case 'save-ack':
      return sender.handleAck(message);
    case 'commit-reassigned':
      return applier.markPending(message.paths);
    case 'head':
      if (message.pack) packs.addPack(message.pack);
      if (message.machine === services.machineId) services.branchSync.handleOwnHead(message.head);
      applier.handleHead(message);
      return sender.retryDeferred();
    case 'ref-accepted':
    case 'ref-rejected':
      return services.publisher.handleReply(message);
    case 'commit-lease-granted':
      return services.lease.handleGranted();
    case 'ledger':
      for (const event of services.ledger.handleEvents(message)) {
        if (event.kind === 'purge') services.purger.purge(event).catch(onError);
        services.overwrites.handleRemoteEvent(event);
      }
      return;
    case 'signal':
      return services.signalListeners.forEach((listener) => listener(message));
    case 'stored':
      return sender.handleStored(message.blob);
    case 'blob':
    case 'no-blob':
      return blobFetcher.handleBlob(message.blob, message.type === 'blob' ? message.bytes : undefined);
    case 'fetch':
      return void packs.serve(message).catch(onError);
    case 'packs':
      return packs.handlePacks(message.packs);
  }
}

function handleSnapshot(services: SyncServices, snapshot: HostMessageOf<'snapshot'>): void {
  const { tables, ledger, applier, locks, claims, sender, windows } = services;
  const isNewEpoch = snapshot.epoch !== getMetadata(tables).epoch;
  if (isNewEpoch) tables.lastSyncedHeads.clear();
  updateMetadata(tables, { epoch: snapshot.epoch, isShared: snapshot.shared });
  ledger.handleSnapshot(snapshot.openNotes, isNewEpoch);
  applier.handleSnapshot(snapshot, isNewEpoch);
  sender.handleSnapshot();
  locks.handleSnapshot(snapshot);
  if (snapshot.branch !== null) claims.handleSnapshot();
  windows.openAll();
}

export function routeDisconnect(services: SyncServices): void {
  const { host, branchState, blobFetcher, locks, claims, publisher, packs } = services;
  host.handleDisconnect();
  branchState.status = { kind: 'unreconciled' };
  for (const module of [blobFetcher, locks, claims, publisher, packs]) module.handleDisconnect();
}

/** Starts the work that a path's new state calls for. */
export function routePathChange(
  services: SyncServices,
  path: Path,
  event: PathEvent,
  previous: PathState,
  next: PathState,
): void {
  const { windows, actors, claims, baselines, ledger, sendQueue, mainQueue } = services;
  const { local, pending } = next;
  const isNewSave =
    local?.kind === 'unscanned' &&
    local !== previous.local &&
    (event.type === 'saved' || event.type === 'write-applied');
  const savingActor = isNewSave
    ? local.actor
    : event.type === 'changed' && event.change.source === 'mount'
      ? event.change.actor
      : undefined;
  if (savingActor !== undefined) {
    windows.recordSave(savingActor, path);
    if (savingActor !== OUTSIDE_ACTOR) actors.markActive(savingActor);
    claims.renew(savingActor);
  }
  // On a stalled machine, the scan may finish after the actor's window has closed.
  if (pending && pending !== previous.pending) windows.open(pending.at(-1)!.actor);
  if (event.type === 'read') services.sender.retryDeferred();
  if (event.type === 'baseline-found') baselines.handleFound(path);
  if (event.type === 'matches-head' || (local?.kind === 'withheld' && local !== previous.local && !pending))
    windows.scheduleRelease([path]);
  if (local?.kind === 'withheld' && local.reason.code !== getReasonCode(previous.local)) {
    const text = `saved ${formatPath(path)}, which is withheld: it ${formatReason(local.reason)}`;
    ledger.append({ kind: 'withheld', actor: local.actor, text, paths: [path] });
  }
  if (local !== previous.local && (local?.kind === 'unscanned' || local?.kind === 'unsent')) sendQueue.wake();
  if (next.unread && next.unread !== previous.unread && event.type !== 'changed') mainQueue.wake();
}
