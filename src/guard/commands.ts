import { getBaseName, type Path } from '../core/path.ts';
import type { TrackedPaths } from '../core/tracked.ts';
import { ABSENT, type Version } from '../core/version.ts';
import { WAIT } from '../fs/gate.ts';
import { applyWrites, listObstacles } from './apply-writes.ts';
import { classifyPath, type GuardContext, isPathUnchangedSince } from './context.ts';
import {
  type Blocker,
  type PathClassification,
  type GuardClaim,
  type StaleSaveResult,
  type FileWriteResult,
  type FileWrite,
  type LockMode,
} from './events.ts';
import type { Guard } from './guard.ts';
import type { Staleness } from './read-tracker.ts';
import { reportSecretFile } from './secret-files.ts';

/**
 * The RPC interface that the sync engine calls. Each call is atomic, and its response is delivered after all
 * events emitted so far. An `eventSequence` parameter is the number of events that the engine had processed
 * when it made the decision behind the call.
 */
export class GuardCommands {
  private readonly context: GuardContext;

  constructor(private readonly guard: Guard) {
    this.context = guard.context;
  }

  /** A barrier: all events, including pending external changes and Git exits, precede its response. */
  flushPendingEvents(): void {
    this.context.mount.processExternalChanges();
    this.guard.gitCoordinator.reapExitedCommands();
  }

  /** Frees per-path change records. No later call may pass a lower `eventSequence`. */
  pruneChangeHistory(eventSequence: number): void {
    this.context.eventQueue.pruneChangeHistory(eventSequence);
  }

  /** Ends the `starting` phase, in which changes to non-local paths wait. */
  startServing(): void {
    this.guard.phase = 'serving';
  }

  /**
   * Enters the `closing` phase, which refuses new changes and Git commands, and returns null. Without
   * `force`, a running Git command is returned instead, since interrupting it could leave a partial checkout.
   */
  beginShutdown(force: boolean): { actor: string; title: string } | null {
    const running = this.guard.gitCoordinator.findActiveCommand();
    if (running && !force) return { actor: running.actor, title: running.command.title };
    this.guard.phase = 'closing';
    return null;
  }

  /** `standalone` also discards all remote locks and pending lock requests. */
  setLockMode(mode: LockMode): void {
    this.guard.lockManager.setMode(mode);
    if (mode === 'standalone') this.context.lockTable.removeRemoteLocks();
  }

  /** Responds to the `lock-requested` event `id`. A null `blocker` grants all of its paths. */
  completeLockRequest(id: number, blocker: Blocker | null): void {
    this.guard.lockManager.completeRequest(id, blocker);
  }

  /** Responds to the `stale-check-requested` event `id`. Ignored if a newer check of `path` replaced it. */
  completeStaleSaveCheck(id: number, path: Path, result: StaleSaveResult): void {
    this.guard.staleSaveDetector.completeCheck(id, path, result);
  }

  /**
   * Records other machines' locks; a null `actor` removes one. A local lock on the same path is retained:
   * that race is resolved when the two saves are merged.
   */
  updateRemoteLocks(changes: readonly { readonly path: Path; readonly actor: string | null }[]): void {
    const { lockTable } = this.context;
    for (const { path, actor } of changes) {
      const existingLock = lockTable.getLock(path);
      if (existingLock?.local || existingLock?.actor === actor) continue;
      if (actor === null) lockTable.removeLock(path);
      else lockTable.setLock(path, { actor, local: false, dirty: false, unusedExpiresAt: Infinity });
    }
  }

  replaceRemoteLocks(locks: readonly { readonly path: Path; readonly actor: string }[]): void {
    this.context.lockTable.removeRemoteLocks();
    this.updateRemoteLocks(locks);
  }

  /** Replaces all claims, local and remote. */
  setClaims(claims: readonly GuardClaim[]): void {
    this.context.lockTable.setClaims(claims);
  }

  /** Sets one uncommitted path per actor. Each blocks other actors' whole-tree Git commands. */
  setUncommittedChanges(
    changes: readonly { readonly actor: string; readonly path: Path }[],
    eventSequence: number,
  ): void {
    this.guard.gitCoordinator.uncommittedChanges = changes;
    this.guard.gitCoordinator.uncommittedEventSequence = eventSequence;
  }

  /** Registers dirty files that were not saved through the mount. See `backup-requested`. */
  addBaselineFiles(paths: readonly Path[]): void {
    this.guard.baseline.add(paths);
  }

  /** Responds to the `backup-requested` event for `path`, so that deferred changes proceed. */
  completeBackup(path: Path): void {
    this.guard.baseline.markBackedUp(path);
  }

  /**
   * Locks the shared paths among `paths` as a write would. The locks expire after `ttlMs` if nothing is
   * saved. Returns null on success, or `wait` while the host's response is pending: retry with the same
   * `requestedAt`.
   */
  acquireLocks(
    actor: string,
    paths: readonly Path[],
    ttlMs: number,
    requestedAt: number,
  ): Blocker | 'wait' | null {
    const { classifier, disk } = this.context;
    const targets = paths
      .filter((path) => classifier.getPathClass(path) === 'shared')
      .map((path) => ({ path, secret: false }));
    const lockTargets = targets.map(({ path }) => ({
      path,
      isLocalOnly: disk.capture(path)?.version === ABSENT,
    }));
    const blocker =
      this.guard.findBlocker(actor, { targets, directories: [] }) ??
      this.guard.lockManager.acquireLocks(actor, lockTargets, requestedAt);
    if (blocker) return blocker === WAIT ? 'wait' : blocker;
    for (const { path } of targets) this.guard.lockManager.extendLock(path, ttlMs);
    return null;
  }

  /** Releases the locks of `actor` on `paths` that have no saved change and no open write handle. */
  releaseUnusedLocks(actor: string, paths: readonly Path[]): void {
    for (const path of paths)
      if (this.context.lockTable.getLock(path)?.actor === actor) this.guard.lockManager.releaseIfUnused(path);
  }

  /**
   * Records that the model of `actor` has seen `paths`, and any file that its shell `command` named and read.
   */
  recordModelReads(actor: string, paths: readonly Path[], command: string): void {
    const { readTracker } = this.context;
    const wasReadByCommand = (path: Path): boolean =>
      command.includes(getBaseName(path)) && readTracker.hasReadCurrent(actor, path);
    for (const path of [
      ...paths,
      ...readTracker.modelReads.listOutdatedPaths(actor).filter(wasReadByCommand),
    ])
      readTracker.modelReads.recordRead(actor, path);
  }

  /** Returns the other actor that last changed `path` after the model of `actor` saw it, or null. */
  findWriterSinceModelRead(actor: string, path: Path): string | null {
    return this.context.readTracker.modelReads.findWriterSinceRead(actor, path);
  }

  /**
   * Releases the local locks on `paths`. Returns the paths that stay locked because they are open for writing
   * or changed after `eventSequence`. A null `eventSequence` releases unconditionally.
   */
  releaseLocks(paths: readonly Path[], eventSequence: number | null): Path[] {
    const retained = new Set(
      eventSequence === null
        ? []
        : paths.filter((path) => !isPathUnchangedSince(this.context, path, eventSequence)),
    );
    for (const path of paths) {
      if (retained.has(path)) continue;
      this.guard.lockManager.releaseLock(path);
      this.context.readTracker.removeIfDeleted(path);
    }
    return [...retained];
  }

  /** Applies `writes` to the worktree in order, with one result each. Emits no `saved` events. */
  applyWrites(writes: readonly FileWrite[], eventSequence: number): FileWriteResult[] {
    this.flushPendingEvents();
    return applyWrites(this.guard, writes, eventSequence);
  }

  /**
   * Defers users' new Git commands until `releaseGitMutex`, so that Hive can update HEAD and the index.
   * Returns false, without the mutex, if a user's Git command is running or exited after `eventSequence`.
   */
  acquireGitMutex(eventSequence: number): boolean {
    const { gitCoordinator } = this.guard;
    this.flushPendingEvents();
    gitCoordinator.isMutexHeld =
      !gitCoordinator.findActiveCommand() && !this.context.eventQueue.hasGitCommandExitedSince(eventSequence);
    return gitCoordinator.isMutexHeld;
  }

  listObstacles(paths: readonly Path[]): Path[] {
    return listObstacles(this.context, paths);
  }

  /** Returns those of `paths`, files or directories, at and below which nothing is ever locked. */
  filterLocalPaths(paths: readonly Path[]): Path[] {
    const { classifier, disk } = this.context;
    const isLocal = (path: Path): boolean =>
      disk.listFilesWithin(path, () => true).includes(path)
        ? classifier.getPathClass(path) === 'local'
        : classifier.isLocalDirectory(path);
    return paths.filter((path) => path !== '' && isLocal(path));
  }

  /** Reports the external changes made under the mutex, then releases it. */
  releaseGitMutex(): void {
    this.context.mount.processExternalChanges();
    this.guard.gitCoordinator.isMutexHeld = false;
  }

  /** Briefly reserves the worktree for a whole-tree Git command of `actor`. Returns null on success. */
  reserveWorktree(actor: string, isBranchSwitch: boolean): Blocker | null {
    return this.guard.gitCoordinator.reserveWorktree(actor, isBranchSwitch) ?? null;
  }

  /**
   * Returns the `paths` that have no open write handle and no change after `eventSequence`. Returns none
   * while a whole-tree Git command owns or has reserved the worktree.
   */
  filterUnchangedSince(paths: readonly Path[], eventSequence: number): Path[] {
    this.flushPendingEvents();
    return this.guard.gitCoordinator.findWorktreeBlocker('')
      ? []
      : paths.filter((path) => isPathUnchangedSince(this.context, path, eventSequence));
  }

  /** Lists the locked paths that have an open write handle. */
  listOpenWriters(): { path: Path; actor: string }[] {
    const { openFiles, lockTable } = this.context;
    return openFiles
      .list()
      .flatMap(({ path, actor }) => (path !== null && lockTable.getLock(path) ? [{ path, actor }] : []));
  }

  /** `hasReaders` is true if a live actor has read the path, and so could later submit a stale save. */
  classifyPaths(paths: readonly Path[]): (PathClassification & { hasReaders: boolean })[] {
    return paths.map((path) => ({
      ...classifyPath(this.context, path),
      hasReaders: this.context.readTracker.hasReaders(path),
    }));
  }

  /** Returns null if a save of `path` by `actor` would need no stale-save check. */
  getStaleness(actor: string, path: Path): Staleness | null {
    return this.context.readTracker.getStaleness(actor, path) ?? null;
  }

  /** Supplies the versions around each path's last change, where the guard did not capture them. */
  backfillVersions(
    changes: readonly {
      readonly path: Path;
      readonly before: Version | undefined;
      readonly after: Version;
    }[],
  ): void {
    for (const { path, before, after } of changes)
      this.context.readTracker.backfillVersions(path, before, after);
  }

  /** Replaces the set of paths that Git tracks. */
  setTrackedPaths(tracked: TrackedPaths): void {
    this.context.classifier.setTracked(tracked);
    this.context.mount.refreshWatches();
  }

  /** Marks each path as tracked or untracked. Returns the net change in the tracked file count. */
  updateTrackedPaths(changes: readonly { readonly path: Path; readonly tracked: boolean }[]): number {
    const { classifier } = this.context;
    let countDelta = 0;
    for (const { path, tracked } of changes) {
      countDelta += Number(tracked) - Number(classifier.isTracked(path));
      classifier.track(path, tracked);
    }
    return countDelta;
  }

  /** Emits `secret-file-detected` for each of `paths` that is an untracked secret file. */
  reportSecretFiles(paths: readonly Path[]): void {
    for (const path of paths) reportSecretFile(this.context, path);
  }

  /** Replaces the set of paths that stay local even if the ignore rules no longer match them. */
  setPinnedPaths(paths: readonly Path[]): void {
    this.context.classifier.pin(paths);
  }
}
