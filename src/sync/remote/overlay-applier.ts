import { sortDeletesFirst, splitIntoReadBatches } from '../../core/batches.ts';
import type { Path } from '../../core/path.ts';
import { ABSENT, getVersionSize, type Version } from '../../core/version.ts';
import type { CommitInfo } from '../../git/repo.ts';
import { OUTSIDE_ACTOR } from '../../guard/events.ts';
import { MACHINE_TIMEOUT_MS } from '../../protocol/channel.ts';
import type { OverlayEntry } from '../../protocol/values.ts';
import type { ConflictStore } from '../conflicts/conflict-store.ts';
import type { OverwriteDetector } from '../conflicts/overwrite-detector.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { HostMessageOf } from '../host-connection/connection-types.ts';
import type { BlobFetcher } from '../ledger/blob-fetcher.ts';
import type { LockClient } from '../locks/lock-client.ts';
import { isRetired, isSave } from '../model/path-state.ts';
import { toHolder } from '../state/actor-names.ts';
import type { IncomingVersion, WorktreeWriter } from './worktree-writer.ts';

const RETRY_MS = 100;
/** No event reports that an ignored file has gone. */
const BLOCKED_RETRY_MS = 1000;
const WRITE_BATCH = 64;

interface Dependencies extends SyncContext {
  readonly blobFetcher: BlobFetcher;
  readonly locks: LockClient;
  readonly conflicts: ConflictStore;
  readonly overwrites: OverwriteDetector;
  readonly writer: WorktreeWriter;
}

/** Keeps this disk equal to the host's overlay. It does not wait for HEAD to follow the host's head. */
export class OverlayApplier {
  private readonly fetching = new Set<Path>();
  private blockedRetryAt = 0;

  constructor(private readonly context: Dependencies) {}

  handleSnapshot({ branch, overlay }: HostMessageOf<'snapshot'>, isNewEpoch: boolean): void {
    const { paths, machineId, clock } = this.context;
    // A host that lost its overlay gets it again: this machine's entries now, and the rest if nobody else sends them.
    for (const path of isNewEpoch ? paths.list('synced') : []) {
      const { synced, local } = paths.get(path);
      const isOurs = synced!.author.machine === machineId || isRetired(synced) || isSave(local);
      if (synced!.status !== 'stray')
        paths.dispatch(path, isOurs ? { type: 'orphan-adopted' } : { type: 'orphaned', at: clock.now() });
    }
    if (branch === null) return;
    for (const entry of overlay) {
      const { synced, local } = paths.get(entry.path);
      if (entry.machine !== machineId || synced?.version !== entry.version) this.handleEntry(entry);
      // A crash may have lost the record of the save, and left its file listed.
      if (entry.machine === machineId && local?.kind === 'baseline')
        paths.dispatch(entry.path, { type: 'changed', change: { actor: entry.actor, source: 'git' } });
    }
    this.markPending([...paths.list('synced'), ...paths.list('remote')]);
  }

  handleEntry(entry: OverlayEntry): void {
    const { paths, machineId, overwrites } = this.context;
    const { path, version } = entry;
    if (entry.machine === machineId)
      return void paths.dispatch(path, { type: 'acknowledged', version, author: toHolder(entry) });
    overwrites.recordRemoteSave(entry);
    this.markPending([path]);
  }

  handleHead({ machine, removedPaths }: HostMessageOf<'head'>): void {
    const { paths, machineId } = this.context;
    for (const path of removedPaths)
      paths.dispatch(path, {
        type:
          machine === machineId && isRetired(paths.get(path).synced) ? 'synced-dropped' : 'overlay-changed',
      });
  }

  markPending(changedPaths: Iterable<Path>): void {
    for (const path of changedPaths) this.context.paths.dispatch(path, { type: 'overlay-changed' });
  }

  retryBlocked(): void {
    this.blockedRetryAt = 0;
  }

  /** Returns true if any path needed work. */
  async runCycle(): Promise<boolean> {
    const { paths, host, branchState, writer, clock, mainQueue } = this.context;
    if (!branchState.canExchangeSaves) return false;
    const getVersion = (path: Path): Version => host.overlay.get(path)?.version ?? ABSENT;
    const blocked = clock.now() >= this.blockedRetryAt ? paths.list('remote', 'blocked') : [];
    const due = sortDeletesFirst(
      [...paths.list('remote', 'pending'), ...blocked],
      (path) => getVersion(path) === ABSENT,
    );
    for (const batch of splitIntoReadBatches(due, WRITE_BATCH, (path) => getVersionSize(getVersion(path)))) {
      const versions = await this.loadIncoming(batch.filter((path) => !this.markIfCurrent(path)));
      if (!branchState.canExchangeSaves) return true;
      const outcomes = await writer.write(versions);
      for (const [index, { path, entry }] of versions.entries()) {
        const { synced, remote } = paths.get(path);
        if (!entry && ((outcomes[index] === 'applied' && synced?.status === 'stray') || remote?.kind === 'blocked'))
          paths.dispatch(path, { type: 'synced-dropped' });
        if (remote?.kind === 'blocked' && entry?.committerMachine === this.context.machineId)
          await this.withdrawEntry(entry, 'a file that is not shared has its place here');
        if (!this.markIfCurrent(path) && remote?.kind !== 'blocked') mainQueue.scheduleAfter(RETRY_MS);
      }
    }
    if (blocked.length > 0) this.blockedRetryAt = clock.now() + BLOCKED_RETRY_MS;
    if (paths.has('remote', 'blocked'))
      mainQueue.scheduleAfter(Math.max(this.blockedRetryAt - clock.now(), RETRY_MS));
    return due.length > 0;
  }

  /** Takes a departed machine's save out of the overlay uncommitted, and keeps it as a conflict. Returns true if it did. */
  async withdrawEntry(entry: OverlayEntry, cause: string): Promise<boolean> {
    const { paths, contents, conflicts, names, host, mainQueue } = this.context;
    const { path, version } = entry;
    const content = await contents.load(version);
    if (content === undefined) return false;
    const conflict = {
      path,
      actor: names.format(entry),
      snapshot: { version, content },
      reason: `its machine left, and ${cause}`,
    };
    conflicts.confirm(await conflicts.prepare(conflict), entry);
    mainQueue.wake();
    return (
      host.overlay.get(path)?.seq === entry.seq &&
      paths.dispatch(path, { type: 'withdrawn', entry: { version, author: toHolder(entry) } })
    );
  }

  /** Completes a path that needs no write. Returns false if it needs one. */
  private markIfCurrent(path: Path): boolean {
    const { paths, host, branchState, machineId, clock, mainQueue } = this.context;
    const entry = host.overlay.get(path);
    if (!entry && !host.unfollowed.has(path)) {
      const { synced } = paths.get(path);
      const remainingMs =
        synced?.orphanedAt === undefined ? undefined : synced.orphanedAt + MACHINE_TIMEOUT_MS - clock.now();
      if (isRetired(synced)) paths.dispatch(path, { type: 'synced-dropped' });
      else if (remainingMs !== undefined && remainingMs <= 0)
        paths.dispatch(path, { type: 'orphan-adopted' });
      else if (remainingMs !== undefined) {
        mainQueue.scheduleAfter(remainingMs);
        return true;
      }
    }
    if (!branchState.isCurrent(path)) return false;
    paths.dispatch(path, {
      type: 'overlay-matched',
      entry: entry && { author: toHolder(entry), isOursToCommit: entry.committerMachine === machineId },
    });
    return true;
  }

  /** A path with no entry returns to its version in HEAD, unless a commit that is not followed yet changes it. */
  private async loadIncoming(outdated: readonly Path[]): Promise<IncomingVersion[]> {
    const { host, contents, repo, repoState, paths, branchState } = this.context;
    // An unfinished checkout is about to be retried, and is not reverted in between.
    const isCheckoutPending = (path: Path): boolean =>
      host.unfollowed.has(path) || (paths.get(path).synced?.status === 'stray' && !branchState.isUpToDate);
    const entries = outdated.flatMap((path) => host.overlay.get(path) ?? []);
    const removed = outdated.filter((path) => !host.overlay.has(path) && !isCheckoutPending(path));
    if (entries.length + removed.length === 0) return [];
    const excluded = new Set(await repo.findSparseExcluded(outdated));
    const committed = await contents.loadCommitted(repoState.head, removed);
    const loaded = await Promise.all(entries.map((entry) => this.loadEntry(entry)));
    const restored = removed
      .map((path, index) => ({ path, snapshot: committed[index]! }))
      .filter(({ path }) => !host.overlay.has(path));
    return [...restored, ...loaded.flat()].map((incoming) => ({
      ...incoming,
      isSparseExcluded: excluded.has(incoming.path),
    }));
  }

  private async loadEntry(entry: OverlayEntry): Promise<Omit<IncomingVersion, 'isSparseExcluded'>[]> {
    const { contents, branchState, locks, paths } = this.context;
    const { path, version } = entry;
    // If the holder is about to commit, Git merges the two commits.
    if (branchState.aheadPaths.has(path) && !paths.get(path).synced && locks.isHeldElsewhere(path)) return [];
    const content = await contents.load(version);
    if (content !== undefined)
      return [
        { path, snapshot: { version, content }, entry, unsynced: await this.findUnsyncedChange(entry) },
      ];
    this.fetch(entry);
    return [];
  }

  /** Finds a change that only a local commit holds, and that the entry would otherwise replace. */
  private async findUnsyncedChange({ path, base }: OverlayEntry): Promise<IncomingVersion['unsynced']> {
    const { branchState, paths, repo, repoState, contents } = this.context;
    const { synced, local } = paths.get(path);
    const { status } = branchState;
    if (branchState.hasUnsyncedCommit(path) && status.kind === 'reconciled') {
      const actor = findLastActor(path, await repo.listCommits(status.hostHead, repoState.head!));
      return {
        actor,
        base:
          synced && synced.status !== 'stray'
            ? synced.version
            : await contents.storeCommitted(status.hostHead, path),
      };
    }
    return synced?.status === 'superseded' && synced.version === base && !local
      ? { actor: synced.author.actor, base }
      : undefined;
  }

  private fetch(entry: OverlayEntry): void {
    const { blobFetcher, mainQueue, onError } = this.context;
    if (this.fetching.has(entry.path)) return;
    this.fetching.add(entry.path);
    blobFetcher
      .fetch(entry, entry.version)
      .then((content) => mainQueue.scheduleAfter(content === undefined ? BLOCKED_RETRY_MS : 0), onError)
      .finally(() => this.fetching.delete(entry.path));
  }
}

export function findLastActor(path: Path, commits: readonly CommitInfo[]): string {
  return commits.findLast(({ paths }) => paths.includes(path))?.actors[0] ?? OUTSIDE_ACTOR;
}
