import { MAX_BATCH, MAX_INLINE_BYTES } from '../../core/limits.ts';
import { type Path, pathsOverlap } from '../../core/path.ts';
import { ABSENT, type BlobId, getVersionSize, parseVersion } from '../../core/version.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { HostMessageOf } from '../host-connection/connection-types.ts';
import type { LockClient } from '../locks/lock-client.ts';
import { isSave, type ScannedSave } from '../model/path-state.ts';
import type { Egress } from '../privacy/egress.ts';
import type { Privacy } from '../privacy/privacy.ts';

/** Messages in flight, so that a burst does not accumulate in memory on a slow link. */
const MAX_MESSAGES_IN_FLIGHT = 8;
const RETRY_MS = 250;
const UPLOAD_TIMEOUT_MS = 60_000;

interface Dependencies extends SyncContext {
  readonly privacy: Privacy;
  readonly egress: Egress;
  readonly locks: LockClient;
}

/** Sends scanned saves to the host. It never waits for a commit. */
export class SaveSender {
  private readonly inFlight = new Map<number, readonly Path[]>();
  /** A path has one save in flight at most, so that an acknowledgement is never taken for a later save's. */
  private readonly pathsInFlight = new Set<Path>();
  private readonly uploadStartedAt = new Map<BlobId, number>();

  constructor(private readonly context: Dependencies) {}

  handleSnapshot(): void {
    const { paths } = this.context;
    for (const collection of [this.inFlight, this.pathsInFlight, this.uploadStartedAt]) collection.clear();
    for (const path of paths.list('local', 'sent', 'deferred'))
      paths.dispatch(path, { type: 'send-retried' });
  }

  handleAck({ id, rejected }: HostMessageOf<'save-ack'>): void {
    const { paths, clock, onError, sendQueue } = this.context;
    for (const path of this.inFlight.get(id) ?? []) this.pathsInFlight.delete(path);
    this.inFlight.delete(id);
    for (const { path, reason } of rejected) {
      paths.dispatch(path, { type: 'deferred' });
      if (reason === 'no-blob') this.upload(path).catch(onError);
    }
    if (rejected.some(({ reason }) => reason !== 'no-blob'))
      clock.after(RETRY_MS, () => this.retryDeferred());
    sendQueue.wake();
  }

  handleStored(blob: BlobId): void {
    this.uploadStartedAt.delete(blob);
    this.retryDeferred();
  }

  retryDeferred(): void {
    const { paths } = this.context;
    for (const path of paths.list('local', 'deferred')) paths.dispatch(path, { type: 'send-retried' });
  }

  async runCycle(): Promise<void> {
    const { paths, egress, locks, contents, branchState, repoState } = this.context;
    while (this.inFlight.size < MAX_MESSAGES_IN_FLIGHT && this.isReady) {
      const batch: { path: Path; save: ScannedSave }[] = [];
      for (const path of paths.select('local', 'unsent'))
        if (
          !this.pathsInFlight.has(path) &&
          batch.push({ path, save: paths.get(path).local as ScannedSave }) === MAX_BATCH
        )
          break;
      if (batch.length === 0) return;
      const inline = await Promise.all(
        batch.map(({ path, save: { version } }) =>
          getVersionSize(version) > MAX_INLINE_BYTES ? undefined : contents.loadSave(path, version),
        ),
      );
      // A switch in the real repo must not send the new branch's saves to the old one.
      await repoState.verify();
      if (!this.isReady) return;
      const overlaps = branchState.listOutdatedOverlaps(
        new Set(batch.filter(({ save }) => save.version !== ABSENT).map(({ path }) => path)),
      );
      const saves = batch.flatMap(({ path, save }, index) => {
        if (paths.get(path).local !== save) return [];
        const isSendable = this.isSendable(path) && !overlaps.some((other) => pathsOverlap(other, path));
        paths.dispatch(path, { type: isSendable ? 'sent' : 'deferred' });
        const { actor, version, base } = save;
        return isSendable
          ? [{ path, actor, version, base, lock: locks.announceWithSave(path), bytes: inline[index]?.bytes }]
          : [];
      });
      if (saves.length === 0) continue;
      const id = egress.createRequestId();
      this.inFlight.set(
        id,
        saves.map(({ path }) => path),
      );
      for (const { path } of saves) this.pathsInFlight.add(path);
      egress.sendSaves(id, saves);
    }
  }

  /** The host's first head names no paths, so before it the host cannot tell that a save is stale. */
  private get isReady(): boolean {
    const { branchState, host, repoState } = this.context;
    return branchState.canExchangeSaves && (host.head !== null || repoState.head === null);
  }

  private isSendable(path: Path): boolean {
    const { branchState, locks, privacy, paths } = this.context;
    // Git may have taken the save off this branch.
    if (paths.findInherited('unread', path)) return false;
    return branchState.isCurrent(path) && !locks.isHeldElsewhere(path) && !privacy.flaggedPaths.has(path);
  }

  private async upload(path: Path): Promise<void> {
    const { paths, contents, egress, clock } = this.context;
    const { local } = paths.get(path);
    const blob = local?.kind === 'deferred' && parseVersion(local.version)?.blob;
    if (!blob || clock.now() - (this.uploadStartedAt.get(blob) ?? -Infinity) < UPLOAD_TIMEOUT_MS) return;
    this.uploadStartedAt.set(blob, clock.now());
    const content = await contents.loadSave(path, local.version);
    const { local: current } = paths.get(path);
    if (
      content &&
      isSave(current) &&
      current.kind !== 'unscanned' &&
      current.version === local.version &&
      this.isSendable(path)
    )
      return egress.sendBlob(path, local.version, content.bytes);
    this.uploadStartedAt.delete(blob);
    clock.after(RETRY_MS, () => this.retryDeferred());
  }
}
