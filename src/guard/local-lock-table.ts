import { isWithin, pathsOverlap, getParentPath, type Path } from '../core/path.ts';
import type { Version } from '../core/version.ts';
import type { Blocker, GuardClaim } from './events.ts';

export interface HeldLock {
  readonly actor: string;
  readonly local: boolean;
  /** The version before the first change under this lock. Restoring it releases the lock. */
  base?: Version;
  dirty: boolean;
  /** When the lock expires if nothing is saved under it. */
  unusedExpiresAt: number;
}

/** This machine's table of all locks and claims, local and remote. Holders are identified by actor name. */
export class LocalLockTable {
  private readonly locks = new Map<Path, HeldLock>();
  private readonly pathsByActor = new Map<string, Set<Path>>();
  private claims = new Map<Path, GuardClaim>();

  getLock(path: Path): HeldLock | undefined {
    return this.locks.get(path);
  }

  setLock(path: Path, lock: HeldLock): void {
    this.removeLock(path);
    this.locks.set(path, lock);
    const paths = this.pathsByActor.get(lock.actor) ?? new Set();
    this.pathsByActor.set(lock.actor, paths.add(path));
  }

  removeLock(path: Path): void {
    const lock = this.locks.get(path);
    if (!lock) return;
    this.locks.delete(path);
    const paths = this.pathsByActor.get(lock.actor);
    paths?.delete(path);
    if (paths?.size === 0) this.pathsByActor.delete(lock.actor);
  }

  removeRemoteLocks(): void {
    for (const [path, lock] of this.locks) if (!lock.local) this.removeLock(path);
  }

  setClaims(claims: readonly GuardClaim[]): void {
    this.claims = new Map(claims.map((claim) => [claim.path, claim]));
  }

  /** Returns another actor's claim or lock that covers `path`. */
  findPathBlocker(actor: string, path: Path, now: number): Blocker | undefined {
    for (let directory = path; this.claims.size > 0; directory = getParentPath(directory)) {
      const claim = this.claims.get(directory);
      if (claim && claim.actor !== actor && claim.expiresAt > now) {
        return { actor: claim.actor, path: directory, by: 'claim' };
      }
      if (directory === '') break;
    }
    const lock = this.locks.get(path);
    return lock && lock.actor !== actor ? { actor: lock.actor, path, by: 'lock' } : undefined;
  }

  /** Returns another actor's claim that overlaps `directory`, or its lock at or below `directory`. */
  findSubtreeBlocker(actor: string, directory: Path, now: number): Blocker | undefined {
    return (
      this.findClaimBlocker(actor, now, (claim) => pathsOverlap(claim.path, directory)) ??
      this.findLockBlocker(actor, (path) => isWithin(path, directory))
    );
  }

  findClaimBlocker(
    actor: string,
    now: number,
    predicate: (claim: GuardClaim) => boolean,
  ): Blocker | undefined {
    for (const claim of this.claims.values()) {
      if (claim.actor !== actor && claim.expiresAt > now && predicate(claim)) {
        return { actor: claim.actor, path: claim.path, by: 'claim' };
      }
    }
    return undefined;
  }

  findLockBlocker(actor: string, predicate: (path: Path) => boolean): Blocker | undefined {
    for (const [holder, paths] of this.pathsByActor) {
      if (holder === actor) continue;
      for (const path of paths) if (predicate(path)) return { actor: holder, path, by: 'lock' };
    }
    return undefined;
  }
}
