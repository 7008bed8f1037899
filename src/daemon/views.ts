import { type Path, pathToText } from '../core/path.ts';
import { ABSENT } from '../core/version.ts';
import { areHeldPathsConflicting, getLeaseName } from '../protocol/lease.ts';
import type { LedgerEvent } from '../protocol/ledger.ts';
import type { ActorView, ClaimView, EventView, HiveState, LockView, MachineView } from '../protocol/state.ts';
import type { MachineReport } from '../protocol/values.ts';
import type { SyncServices } from '../sync/engine/services.ts';
import { formatPrivateObstacles } from '../sync/model/format.ts';
import { formatReason } from '../sync/model/reasons.ts';
import {
  buildMachineReport,
  getSyncStatus,
  getWithheldReason,
  listPrivateObstacles,
  listUncommitted,
} from '../sync/status/sync-status.ts';

export function buildEventView({ names }: SyncServices, event: LedgerEvent): EventView {
  return {
    id: event.id,
    at: event.at,
    kind: event.kind,
    actor: names.format(event),
    text: event.text,
    paths: event.paths.map(pathToText),
    other: event.other ? names.format(event.other) : null,
    commit: event.commit ?? null,
    undoable: (event.changes?.length ?? 0) > 0,
  };
}

/**
 * Maps each conflict ID to the path of its late save under `.hive/`. All but a path's newest get the ID as a
 * suffix.
 */
export function getConflictCopyPaths({ tables }: SyncServices): Map<string, Path> {
  const copies = new Map<string, Path>();
  const usedPaths = new Set<Path>();
  for (const [id, { path, version }] of [...tables.conflicts].sort(([, a], [, b]) => b.at - a.at)) {
    if (version === ABSENT) continue;
    copies.set(id, `conflicts/${path}${usedPaths.has(path) ? `.${id}` : ''}`);
    usedPaths.add(path);
  }
  return copies;
}

export function buildLockViews(sync: SyncServices): Pick<HiveState, 'locks' | 'claims' | 'leases'> {
  const { names, claims, locks, host } = sync;
  const getWaiterNames = (path: Path): string[] =>
    host.waiters
      .filter(({ paths }) => paths.some((requested) => areHeldPathsConflicting(requested, path)))
      .map((waiter) => names.format(waiter));
  const buildLockView = (path: Path, actor: string, since: number): LockView => ({
    path: pathToText(path),
    actor,
    since,
    waiters: getWaiterNames(path),
  });
  const claimViews = claims.list().map((claim): ClaimView & { lease: Path | undefined } => ({
    ...buildLockView(claim.path, names.format(claim), claim.since),
    intent: claim.intent,
    expiresAt: claim.expiresAt,
    lease: getLeaseName(claim.path),
  }));
  return {
    locks: [
      ...[...locks.own].map(([path, { actor, since }]) => buildLockView(path, actor, since)),
      ...[...locks.remote.values()].map((lock) =>
        buildLockView(lock.path, names.format(lock), lock.since + host.clockOffsetMs),
      ),
    ],
    claims: claimViews.flatMap(({ lease, ...claim }) => (lease === undefined ? [claim] : [])),
    leases: claimViews.flatMap(({ lease, actor, intent, since, waiters }) =>
      lease === undefined ? [] : [{ name: pathToText(lease), actor, intent, since, waiters }],
    ),
  };
}

/** Builds the fields of `HiveState` that derive from `machine` alone. */
export function buildMachineState(
  sync: SyncServices,
): Omit<HiveState, 'pid' | 'repo' | 'mount' | 'you' | 'team'> {
  const { repoState, settings, tables, ledger, problems, host, paths, notifier, machineId: id } = sync;
  const { state, detail } = getSyncStatus(sync);
  const lockViews = buildLockViews(sync);
  const copies = getConflictCopyPaths(sync);
  const reports: [string, MachineReport][] = [
    [id, buildMachineReport(sync)],
    ...[...host.peers.values()].map(({ id: peer, connected, report }): [string, MachineReport] => [
      peer,
      connected && sync.host.connection.isOnline ? report : { ...report, state: 'offline' },
    ]),
  ];
  const heldBack = paths
    .list('local', 'withheld', 'baseline')
    .map((path) => ({ path: pathToText(path), reason: getWithheldReason(paths.get(path)) }));
  const obstacles = listPrivateObstacles(sync);
  const massDeletes = sync.committer
    .listMassDeleters()
    .map(
      (actor) =>
        `${actor} has deleted most of the repo, so that is not committed. \`hive undo\` restores the files, and \`hive commit\` confirms it.`,
    );
  return {
    revision: notifier.revision,
    branch: repoState.branch,
    head: repoState.head,
    sync: state,
    syncDetail: detail,
    autoCommit: settings.autoCommit,
    autoPush: settings.autoPush,
    actors: reports.flatMap(([machineId, report]) =>
      buildActorViews(sync, machineId, report, lockViews.claims),
    ),
    ...lockViews,
    uncommitted: listUncommitted(sync).map(({ path, actor }) => ({ path: pathToText(path), actor })),
    conflicts: [...tables.conflicts].map(([conflictId, { path, actor, at, reason }]) => {
      const copy = copies.get(conflictId);
      return {
        id: conflictId,
        path: pathToText(path),
        actor,
        at,
        reason,
        copy: copy ? pathToText(`.hive/${copy}`) : null,
      };
    }),
    withheld: heldBack.flatMap(({ path, reason }) =>
      reason ? [{ path, reason: `it ${formatReason(reason)}` }] : [],
    ),
    baseline: heldBack.flatMap(({ path, reason }) => (reason ? [] : [{ path }])),
    machines: reports.map(([machineId, report]) => buildMachineView(sync, machineId, report)),
    activity: ledger.recent.map((event) => buildEventView(sync, event)),
    standing: [...tables.openNotes.values()]
      .sort((a, b) => a.at - b.at)
      .map((event) => buildEventView(sync, event)),
    problems: [
      ...massDeletes,
      ...(obstacles.length > 0 ? [formatPrivateObstacles(obstacles)] : []),
      ...problems.values(),
    ],
    progress: notifier.progress,
  };
}

function buildActorViews(
  sync: SyncServices,
  machineId: string,
  report: MachineReport,
  claims: readonly ClaimView[],
): ActorView[] {
  return report.actors.map(({ name: actor, kind, lastActiveAt }) => {
    const name = sync.names.format({ machine: machineId, actor });
    const intent = claims.findLast((claim) => claim.actor === name && claim.intent)?.intent ?? null;
    return { name, kind, local: machineId === sync.machineId, intent, lastActiveAt };
  });
}

function buildMachineView(sync: SyncServices, machineId: string, report: MachineReport): MachineView {
  return {
    ...report,
    name: sync.names.formatMachine(machineId),
    local: machineId === sync.machineId,
    actors: report.actors.map(({ name }) => name),
    dirty: report.dirty.map(({ path, version }) => ({ path: pathToText(path), version })),
  };
}
