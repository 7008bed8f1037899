import { isWithin, type Path } from '../core/path.ts';
import { isSameHolder } from '../protocol/holder.ts';
import { areHeldPathsConflicting, getLeaseName } from '../protocol/lease.ts';
import { eraseSubstring } from '../protocol/ledger.ts';
import type { ConflictingLock } from '../protocol/messages.ts';
import type { Claim, Holder, Lock } from '../protocol/values.ts';
import { PathTable } from './path-table.ts';

export interface ClaimRequest extends Holder {
  readonly id: number;
  readonly paths: readonly Path[];
  readonly intent: string;
  readonly ttlMs: number;
}

function findConflictingEntry<Entry extends Lock>(
  table: PathTable<Entry>,
  paths: readonly Path[],
  predicate: (entry: Entry) => boolean,
): Entry | undefined {
  for (const path of paths) {
    const found = table.findOverlapping(
      path,
      (entry) => predicate(entry) && areHeldPathsConflicting(entry.path, path),
    );
    if (found) return found;
  }
  return undefined;
}

/** The locks, claims and waiting claim requests of one branch. Performs no I/O and reads no clock. */
export class LockTable {
  readonly locks: PathTable<Lock>;
  readonly claims: PathTable<Claim>;
  #waiters: ClaimRequest[] = [];

  constructor(locks: PathTable<Lock>, claims: PathTable<Claim>) {
    this.locks = locks;
    this.claims = claims;
  }

  get waiters(): readonly ClaimRequest[] {
    return this.#waiters;
  }

  findOtherMachineHolder(machine: string, paths: readonly Path[]): ConflictingLock | undefined {
    return this.#findHolder(paths, (holder) => holder.machine !== machine);
  }

  isClaimedByOtherMachine(machine: string, paths: readonly Path[]): boolean {
    return findConflictingEntry(this.claims, paths, (claim) => claim.machine !== machine) !== undefined;
  }

  findLockConflict(holder: Holder, paths: readonly Path[]): ConflictingLock | undefined {
    const isOwn = (other: Holder): boolean => isSameHolder(other, holder);
    // Ignore waiters that are blocked by `holder`, so that it can finish its work.
    const earlierWaiters = this.#waiters.filter((waiter) => !this.#findHolder(waiter.paths, isOwn));
    return (
      this.#findHolder(paths, (other) => !isOwn(other)) ??
      findConflictingWaiter(earlierWaiters, holder, paths)
    );
  }

  findClaimConflict(
    holder: Holder,
    paths: readonly Path[],
    earlierWaiters = this.#waiters,
  ): ConflictingLock | undefined {
    const isOwn = (other: Holder): boolean => isSameHolder(other, holder);
    const unclaimedPaths = paths.filter(
      (path) =>
        !findConflictingEntry(this.claims, [path], (claim) => isOwn(claim) && isWithin(path, claim.path)),
    );
    return (
      this.#findHolder(paths, (other) => !isOwn(other)) ??
      findConflictingWaiter(earlierWaiters, holder, unclaimedPaths)
    );
  }

  /** Returns the newly acquired locks. */
  lock(holder: Holder, paths: readonly Path[], now: number): Lock[] {
    const acquired: Lock[] = [];
    for (const path of paths) {
      const current = this.locks.get(path);
      if (current && isSameHolder(current, holder)) continue;
      const lock = { machine: holder.machine, actor: holder.actor, path, since: now };
      this.locks.set(lock);
      acquired.push(lock);
    }
    return acquired;
  }

  /** Locks the `paths` that no other machine holds. A machine arbitrates between its own actors. */
  lockAvailable(holder: Holder, paths: readonly Path[], now: number): Lock[] {
    const available = paths.filter((path) => !this.findOtherMachineHolder(holder.machine, [path]));
    return this.lock(holder, available, now);
  }

  claim({ machine, actor, paths, intent, ttlMs }: ClaimRequest, now: number): void {
    for (const path of paths) {
      const since = this.claims.get(path)?.since ?? now;
      this.claims.set({ machine, actor, path, intent, since, ttlMs, expiresAt: now + ttlMs });
    }
  }

  /** Returns true if any claim was renewed. */
  renew(holder: Holder, now: number): boolean {
    const ownClaims = [...this.claims.values()].filter(
      (claim) => isSameHolder(claim, holder) && getLeaseName(claim.path) === undefined,
    );
    for (const claim of ownClaims) this.claims.set({ ...claim, expiresAt: now + claim.ttlMs });
    return ownClaims.length > 0;
  }

  /** Erases `text` from the intents of claims and waiters. Returns true if any claim changed. */
  eraseIntent(text: string): boolean {
    this.#waiters = this.#waiters.map((waiter) => ({
      ...waiter,
      intent: eraseSubstring(waiter.intent, text),
    }));
    let hasChanged = false;
    for (const claim of [...this.claims.values()]) {
      const intent = eraseSubstring(claim.intent, text);
      if (intent === claim.intent) continue;
      this.claims.set({ ...claim, intent });
      hasChanged = true;
    }
    return hasChanged;
  }

  enqueueWaiter(request: ClaimRequest): void {
    this.#waiters.push(request);
  }

  /** Returns true if any waiter was removed. */
  cancelWaiters(predicate: (waiter: ClaimRequest) => boolean): boolean {
    const before = this.#waiters.length;
    this.#waiters = this.#waiters.filter((waiter) => !predicate(waiter));
    return this.#waiters.length < before;
  }

  /** Grants each waiting request that no longer conflicts, in FIFO order, and returns those requests. */
  grantWaiters(now: number): ClaimRequest[] {
    const granted: ClaimRequest[] = [];
    for (const request of this.#waiters.splice(0)) {
      // Queueing behind a waiter that is blocked by the requester's own claim would deadlock.
      const earlierWaiters = this.#waiters.filter(
        (waiter) => !findConflictingEntry(this.claims, waiter.paths, (claim) => isSameHolder(claim, request)),
      );
      if (this.findClaimConflict(request, request.paths, earlierWaiters)) {
        this.#waiters.push(request);
      } else {
        this.claim(request, now);
        granted.push(request);
      }
    }
    return granted;
  }

  #findHolder(paths: readonly Path[], predicate: (holder: Holder) => boolean): ConflictingLock | undefined {
    const claim = findConflictingEntry(this.claims, paths, predicate);
    if (claim) return { machine: claim.machine, actor: claim.actor, path: claim.path, intent: claim.intent };
    const lock = findConflictingEntry(this.locks, paths, predicate);
    return lock && { machine: lock.machine, actor: lock.actor, path: lock.path };
  }
}

function findConflictingWaiter(
  waiters: readonly ClaimRequest[],
  holder: Holder,
  paths: readonly Path[],
): ConflictingLock | undefined {
  for (const { machine, actor, intent, paths: requestedPaths } of waiters) {
    if (isSameHolder({ machine, actor }, holder)) continue;
    const path = requestedPaths.find((requestedPath) =>
      paths.some((other) => areHeldPathsConflicting(requestedPath, other)),
    );
    if (path !== undefined) return { machine, actor, path, intent };
  }
  return undefined;
}
