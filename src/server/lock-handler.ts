import type { Clock } from '../core/clock.ts';
import { MAX_CLAIM_TTL_MS } from '../core/limits.ts';
import { type Path } from '../core/path.ts';
import { isSameHolder } from '../protocol/holder.ts';
import { isReleased } from '../protocol/lease.ts';
import type { Waiter } from '../protocol/messages.ts';
import type { Claim, Lock } from '../protocol/values.ts';
import type { LockTable } from './lock-table.ts';
import type { Request, Session } from './session.ts';
import type { Subscribers } from './subscribers.ts';
import { Timer } from './timer.ts';

/** Handles the lock and claim requests of one branch, and broadcasts the resulting changes. */
export class LockHandler {
  readonly #lockTable: LockTable;
  readonly #subscribers: Subscribers;
  readonly #clock: Clock;
  readonly #expiryTimer: Timer;
  readonly #onChange: (claimsChanged: boolean) => void;

  /** `onChange` is called whenever a lock may have ended or the claims may have changed. */
  constructor(
    lockTable: LockTable,
    subscribers: Subscribers,
    clock: Clock,
    onChange: (claimsChanged: boolean) => void,
  ) {
    this.#lockTable = lockTable;
    this.#subscribers = subscribers;
    this.#clock = clock;
    this.#onChange = onChange;
    this.#expiryTimer = new Timer(clock, () => {
      lockTable.claims.deleteWhere((claim) => claim.expiresAt <= clock.now());
      this.#processWaiters(true);
    });
    this.#scheduleExpiry();
  }

  getClaimsAndWaiters(): { claims: Claim[]; waiters: Waiter[] } {
    return {
      claims: [...this.#lockTable.claims.values()],
      waiters: this.#lockTable.waiters.map(({ machine, actor, paths }) => ({
        machine,
        actor,
        paths: [...paths],
      })),
    };
  }

  /** `beforeGrant` runs just before a `granted` is sent. */
  lock(session: Session, { id, actor, paths }: Request<'lock'>, beforeGrant: () => void): void {
    const holder = { machine: session.machine, actor };
    const conflictingLock = this.#lockTable.findLockConflict(holder, paths);
    if (conflictingLock) return session.send({ type: 'denied', id, conflictingLock });
    this.#broadcastLocks(holder.machine, this.#lockTable.lock(holder, paths, this.#clock.now()));
    beforeGrant();
    session.send({ type: 'granted', id });
  }

  lockAvailable(machine: string, requested: readonly { path: Path; actor: string }[]): void {
    const now = this.#clock.now();
    const locks = requested.flatMap(({ path, actor }) =>
      this.#lockTable.lockAvailable({ machine, actor }, [path], now),
    );
    this.#broadcastLocks(machine, locks);
    if (locks.length > 0) this.#processWaiters(false);
  }

  unlock(machine: string, paths: readonly Path[]): void {
    const ownPaths = paths.filter((path) => this.#lockTable.locks.get(path)?.machine === machine);
    for (const path of ownPaths) this.#lockTable.locks.delete(path);
    if (ownPaths.length === 0) return;
    this.#subscribers.broadcast({ type: 'unlocked', paths: ownPaths, forced: false }, machine);
    this.#processWaiters(false);
  }

  claim(session: Session, { id, actor, paths, intent, ttlMs, wait }: Request<'claim'>): void {
    const request = { machine: session.machine, actor, id, paths, intent, ttlMs };
    const conflictingLock = this.#lockTable.findClaimConflict(request, paths);
    if (conflictingLock && !wait) return session.send({ type: 'denied', id, conflictingLock });
    this.#lockTable.enqueueWaiter(request);
    this.#processWaiters(true);
  }

  /** Cancels the waiting claim request `id`, or all those of `machine` if `id` is omitted. */
  cancel(machine: string, id?: number): void {
    const wasWaiting = this.#lockTable.cancelWaiters(
      (waiter) => waiter.machine === machine && (id === undefined || waiter.id === id),
    );
    if (wasWaiting) this.#processWaiters(true);
  }

  renew(machine: string, actor: string): void {
    if (this.#lockTable.renew({ machine, actor }, this.#clock.now())) this.#processWaiters(true);
  }

  release(session: Session, { id, actor, paths, force }: Request<'release'>): void {
    const requester = { machine: session.machine, actor };
    // If `paths` is null, the requester's leases are released too.
    const shouldRelease = (lock: Lock): boolean =>
      isReleased(lock, requester, paths ?? [''], force) || (paths === null && isSameHolder(lock, requester));
    const releasedClaims = this.#lockTable.claims.deleteWhere(shouldRelease);
    const forcedPaths = force
      ? this.#lockTable.locks.deleteWhere(shouldRelease).map((lock) => lock.path)
      : [];
    if (forcedPaths.length > 0)
      this.#subscribers.broadcast({ type: 'unlocked', paths: forcedPaths, forced: true });
    this.#processWaiters(releasedClaims.length > 0);
    session.send({ type: 'granted', id });
  }

  /**
   * Replaces the locks of `machine` with `locks`, and adds the non-conflicting `claims` that it made while
   * offline.
   */
  restore(machine: string, { locks, claims }: Request<'join'>): void {
    const now = this.#clock.now();
    this.releaseLocks(machine, new Set(locks.map((lock) => lock.path)));
    this.lockAvailable(machine, locks);
    let added = false;
    for (const claim of claims) {
      if (claim.machine !== machine || claim.expiresAt <= now || this.#lockTable.claims.get(claim.path))
        continue;
      if (this.#lockTable.findClaimConflict(claim, [claim.path])) continue;
      const ttlMs = Math.min(claim.ttlMs, MAX_CLAIM_TTL_MS);
      this.#lockTable.claims.set({ ...claim, ttlMs, expiresAt: Math.min(claim.expiresAt, now + ttlMs) });
      added = true;
    }
    this.#processWaiters(added);
  }

  releaseLocks(machine: string, retainedPaths?: ReadonlySet<Path>): void {
    const paths = [...this.#lockTable.locks.values()].map((lock) => lock.path);
    this.unlock(machine, retainedPaths ? paths.filter((path) => !retainedPaths.has(path)) : paths);
  }

  releaseClaims(machine: string): void {
    if (this.#lockTable.claims.deleteWhere((claim) => claim.machine === machine).length > 0)
      this.#processWaiters(true);
  }

  eraseIntent(text: string): void {
    if (this.#lockTable.eraseIntent(text)) this.#processWaiters(true);
  }

  close(): void {
    this.#expiryTimer.clear();
  }

  #broadcastLocks(machine: string, locks: Lock[]): void {
    if (locks.length > 0) this.#subscribers.broadcast({ type: 'locked', locks }, machine);
  }

  /** Grants the unblocked waiters, and broadcasts the claims if they changed. */
  #processWaiters(claimsChanged: boolean): void {
    const granted = this.#lockTable.grantWaiters(this.#clock.now());
    if (claimsChanged || granted.length > 0) {
      this.#subscribers.broadcast({ type: 'claims', ...this.getClaimsAndWaiters() });
      for (const { machine, id } of granted) this.#subscribers.get(machine)?.send({ type: 'granted', id });
      this.#scheduleExpiry();
    }
    this.#onChange(claimsChanged || granted.length > 0);
  }

  #scheduleExpiry(): void {
    let nextExpiresAt = Infinity;
    for (const claim of this.#lockTable.claims.values())
      nextExpiresAt = Math.min(nextExpiresAt, claim.expiresAt);
    if (nextExpiresAt === Infinity) this.#expiryTimer.clear();
    else this.#expiryTimer.set(nextExpiresAt - this.#clock.now());
  }
}
