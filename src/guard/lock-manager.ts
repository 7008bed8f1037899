import type { Path } from '../core/path.ts';
import { WAIT } from '../fs/gate.ts';
import type { GuardContext } from './context.ts';
import type { Blocker, LockMode } from './events.ts';
import type { HeldLock } from './local-lock-table.ts';

/** An open waits for a lock whose release is due within this window. */
const RELEASE_WINDOW_MS = 2000;
/** Extra wait for the holder's commit. Under load, that takes up to the auto-committer's own timeout. */
const COMMIT_TIMEOUT_MS = 6000;
/** Long enough for the deferred request that needed the lock to be retried. */
const UNUSED_LOCK_TTL_MS = 250;

export interface LockTarget {
  readonly path: Path;
  /** Set for a new or secret path, which is locked immediately without a request to the host. */
  readonly isLocalOnly: boolean;
}

interface LockRequest {
  readonly actor: string;
  readonly paths: readonly Path[];
}

/** Acquires and releases the locks of this machine's actors. */
export class LockManager {
  private mode: LockMode = 'standalone';
  private lastRequestId = 0;
  private readonly pendingRequests = new Map<number, LockRequest>();
  private readonly requestedPaths = new Set<Path>();
  private readonly denials = new Map<string, { readonly blocker: Blocker; readonly deniedAt: number }>();
  private readonly unusedLocks = new Set<Path>();
  readonly lastSaveAt = new Map<string, number>();

  constructor(private readonly context: GuardContext) {}

  setMode(mode: LockMode): void {
    this.mode = mode;
    if (mode !== 'standalone') return;
    this.pendingRequests.clear();
    this.requestedPaths.clear();
  }

  /**
   * Returns true if an open should wait for `blocker` instead of failing, as for a formatter run after an
   * edit.
   */
  shouldWaitForRelease(actor: string, blocker: Blocker, arrivedAt: number): boolean {
    const { lockTable, readTracker, openFiles, quietMs, now } = this.context;
    const hasSave =
      blocker.by === 'lock' && lockTable.getLock(blocker.path)?.dirty && !openFiles.get(blocker.path);
    if (!hasSave || !readTracker.hasReadCurrent(actor, blocker.path)) return false;
    const releaseAt = (this.lastSaveAt.get(blocker.actor) ?? 0) + quietMs;
    return (
      releaseAt <= arrivedAt + RELEASE_WINDOW_MS && now() < Math.max(releaseAt, arrivedAt) + COMMIT_TIMEOUT_MS
    );
  }

  /** Locks all of `targets` or none. The caller must have checked that no other actor holds them. */
  acquireLocks(
    actor: string,
    targets: readonly LockTarget[],
    arrivedAt: number,
  ): Blocker | typeof WAIT | undefined {
    const missing = targets.filter(({ path }) => !this.context.lockTable.getLock(path));
    if (missing.some(({ path }) => this.requestedPaths.has(path))) return WAIT;
    const paths =
      this.mode === 'request'
        ? missing.filter((target) => !target.isLocalOnly).map((target) => target.path)
        : [];
    if (paths.length === 0) {
      for (const { path, isLocalOnly } of missing) this.grantLock(actor, path, !isLocalOnly);
      return undefined;
    }
    const denial = this.denials.get(actor);
    this.denials.delete(actor);
    if (denial && denial.deniedAt >= arrivedAt) return denial.blocker;
    this.pendingRequests.set(++this.lastRequestId, { actor, paths });
    for (const path of paths) this.requestedPaths.add(path);
    const untracked = paths.filter((path) => !this.context.classifier.isTracked(path));
    this.context.eventQueue.push({ type: 'lock-requested', id: this.lastRequestId, actor, paths, untracked });
    return WAIT;
  }

  completeRequest(id: number, blocker: Blocker | null): void {
    const request = this.pendingRequests.get(id);
    if (!request) return;
    this.pendingRequests.delete(id);
    for (const path of request.paths) {
      this.requestedPaths.delete(path);
      if (!blocker) this.grantLock(request.actor, path, false);
    }
    if (blocker) this.denials.set(request.actor, { blocker, deniedAt: this.context.now() });
  }

  removeActor(actor: string): void {
    this.lastSaveAt.delete(actor);
    this.denials.delete(actor);
  }

  /** Sets the lock on `path` to expire in `ttlMs` if nothing is saved under it. */
  extendLock(path: Path, ttlMs: number): void {
    const lock = this.context.lockTable.getLock(path);
    if (lock) lock.unusedExpiresAt = this.context.now() + ttlMs;
  }

  /** Releases the lock on `path` unless it has a saved change or an open write handle. */
  releaseIfUnused(path: Path): void {
    const lock = this.context.lockTable.getLock(path);
    if (!lock?.local || lock.dirty || this.context.openFiles.get(path)) return;
    this.releaseLock(path);
    this.context.readTracker.removeIfDeleted(path);
  }

  releaseLock(path: Path): void {
    if (!this.context.lockTable.getLock(path)?.local) return;
    this.context.lockTable.removeLock(path);
    this.unusedLocks.delete(path);
    this.context.eventQueue.push({ type: 'lock-released', path });
    this.context.mount.retryDeferredRequests();
  }

  /** Returns true if any unused lock has yet to expire. */
  releaseExpiredLocks(): boolean {
    for (const path of this.unusedLocks) {
      const lock = this.context.lockTable.getLock(path);
      if (!lock?.local || lock.dirty || this.context.openFiles.get(path)) this.unusedLocks.delete(path);
      else if (lock.unusedExpiresAt <= this.context.now()) this.releaseLock(path);
    }
    return this.unusedLocks.size > 0;
  }

  private grantLock(actor: string, path: Path, shouldNotifyHost: boolean): void {
    const lock: HeldLock = {
      actor,
      local: true,
      dirty: false,
      unusedExpiresAt: this.context.now() + UNUSED_LOCK_TTL_MS,
    };
    this.context.lockTable.setLock(path, lock);
    this.unusedLocks.add(path);
    const tracked = this.context.classifier.isTracked(path);
    this.context.eventQueue.push({ type: 'lock-acquired', actor, path, shouldNotifyHost, tracked });
  }
}
