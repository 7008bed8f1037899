import { LRUCache } from 'lru-cache';
import type { Path } from '../core/path.ts';
import type { Snapshot } from '../core/snapshot.ts';
import { WAIT } from '../fs/gate.ts';
import type { GuardContext } from './context.ts';
import type { StaleSaveResult } from './events.ts';
import type { LockManager } from './lock-manager.ts';

/** The lock's TTL while the sync engine runs a check. */
const CHECK_LOCK_TTL_MS = 30_000;
/** An entry remains if its rename is never retried. One that is evicted early is only checked again. */
const MAX_PENDING_CHECKS = 256;

interface PendingCheck {
  readonly id: number;
  /** Identifies the actor and versions that `result` is valid for. */
  readonly inputKey: string;
  result?: StaleSaveResult;
}

/** Detects saves based on an outdated version. A rename is deferred while the sync engine compares content. */
export class StaleSaveDetector {
  private lastId = 0;
  private readonly pendingChecks = new LRUCache<Path, PendingCheck>({ max: MAX_PENDING_CHECKS });

  constructor(
    private readonly context: GuardContext,
    private readonly lockManager: LockManager,
  ) {}

  refuseOverwriteIfStale(actor: string, path: Path): boolean {
    const staleness = this.context.readTracker.getStaleness(actor, path);
    if (!staleness || staleness.kind === 'erasure') return false;
    this.refuse(actor, path, staleness.changedBy);
    return true;
  }

  /** Requires that `actor` holds the lock on `path`. */
  checkRename(
    actor: string,
    from: Path,
    path: Path,
    current: Snapshot | undefined,
  ): StaleSaveResult | typeof WAIT {
    const { readTracker, disk, eventQueue, openFiles } = this.context;
    const staleness = readTracker.getStaleness(actor, path);
    if (!staleness) return 'accepted';
    const submitted = disk.capture(from);
    // If `from` is still open for writing, writes after the rename would be missing from the merge.
    const kind = staleness.kind === 'merge' && openFiles.get(from) ? 'refused' : staleness.kind;
    const inputKey = `${actor} ${kind} ${staleness.base} ${current?.version} ${submitted?.version}`;
    const pending = this.pendingChecks.get(path);
    if (pending?.inputKey !== inputKey) {
      this.pendingChecks.set(path, { id: ++this.lastId, inputKey });
      this.lockManager.extendLock(path, CHECK_LOCK_TTL_MS);
      eventQueue.push({
        type: 'stale-check-requested',
        id: this.lastId,
        check: { from, path, actor, current, submitted, ...staleness, kind },
      });
      return WAIT;
    }
    if (!pending.result) return WAIT;
    this.pendingChecks.delete(path);
    const result = this.stageMergedContent(pending.result);
    if (result === 'refused') this.refuse(actor, path, staleness.changedBy);
    return result;
  }

  completeCheck(id: number, path: Path, result: StaleSaveResult): void {
    const pending = this.pendingChecks.get(path);
    if (pending?.id === id) pending.result = result;
  }

  /** Stages the merge first, so that a full disk refuses the rename before any file is modified. */
  private stageMergedContent(result: StaleSaveResult): StaleSaveResult {
    if (typeof result === 'string' || 'staged' in result.merged) return result;
    try {
      return { ...result, merged: this.context.disk.stage(result.merged) };
    } catch {
      return 'refused';
    }
  }

  private refuse(actor: string, path: Path, changedBy: string): void {
    this.context.readTracker.recordRefusal(actor, path);
    this.lockManager.releaseIfUnused(path);
    this.context.eventQueue.push({
      type: 'operation-refused',
      actor,
      target: { path },
      cause: { by: 'stale', actor: changedBy },
    });
  }
}
