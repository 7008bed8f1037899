import type { Clock } from '../core/clock.ts';
import type { Path } from '../core/path.ts';
import type { LockDelegation } from './lock-delegation.ts';
import type { LockTable } from './lock-table.ts';
import { PathTable } from './path-table.ts';
import type { Session } from './session.ts';
import { Timer } from './timer.ts';

export const COMMIT_LEASE_TTL_MS = 15_000;
/** Limits the total duration of a lease, but only while other requests are waiting. */
export const MAX_COMMIT_LEASE_MS = 5 * 60_000;
/** A request that has waited for longer than this reserves its paths, so that locks cannot starve it. */
export const RESERVATION_DELAY_MS = 2000;

interface LeaseRequest {
  readonly session: Session;
  readonly requestedAt: number;
  paths: readonly Path[];
  /** An index of `paths`, built on first use. */
  pathIndex?: PathTable<{ path: Path }> | undefined;
}

interface Lease {
  readonly request: LeaseRequest;
  readonly grantedAt: number;
  renewedAt: number;
}

/** Grants the exclusive right to move one branch's head, so that commits are not built in a race. */
export class CommitLeaseQueue {
  readonly #lockTable: LockTable;
  readonly #delegation: LockDelegation;
  readonly #clock: Clock;
  readonly #onChange: () => void;
  readonly #expiryTimer: Timer;
  /** In FIFO order. Includes the holder's request. */
  readonly #requests = new Map<Session, LeaseRequest>();
  readonly #sessionsInRefUpdate = new Set<Session>();
  #lease: Lease | undefined;

  /** `onChange` is called whenever a reservation may have ended. */
  constructor(lockTable: LockTable, delegation: LockDelegation, clock: Clock, onChange: () => void) {
    this.#lockTable = lockTable;
    this.#delegation = delegation;
    this.#clock = clock;
    this.#onChange = onChange;
    this.#expiryTimer = new Timer(clock, () => this.#lease && this.release(this.#lease.request.session));
  }

  /** Enqueues `session`, or replaces the `paths` of its request and renews its lease. */
  acquire(session: Session, paths: readonly Path[]): void {
    const now = this.#clock.now();
    const request = this.#requests.get(session) ?? { session, requestedAt: now, paths };
    this.#requests.set(session, Object.assign(request, { paths, pathIndex: undefined }));
    if (this.#lease?.request === request) this.#lease.renewedAt = now;
    if (paths.length > 0 && this.#delegation.isHeldByOther(session)) this.#delegation.recall();
    this.processRequests();
  }

  /** Ends the lease of `session`, or cancels its waiting request. */
  release(session: Session): void {
    this.#sessionsInRefUpdate.delete(session);
    if (!this.#requests.delete(session)) return;
    if (this.#lease?.request.session === session) this.#lease = undefined;
    this.processRequests();
  }

  /** Suspends `COMMIT_LEASE_TTL_MS` for `session` until `finishRefUpdate`. */
  beginRefUpdate(session: Session): void {
    this.#sessionsInRefUpdate.add(session);
    this.#scheduleExpiry();
  }

  /** A session that was rejected because of another's lease retains its position in the queue. */
  finishRefUpdate(session: Session): void {
    if (this.isHeldByOther(session)) this.#sessionsInRefUpdate.delete(session);
    else this.release(session);
  }

  isHeldByOther(session: Session): boolean {
    return this.#lease !== undefined && this.#lease.request.session !== session;
  }

  /** Returns true if a session other than `session` has a request or a lease with paths. */
  hasOtherRequestWithPaths(session: Session): boolean {
    return [...this.#requests.values()].some((other) => other.session !== session && other.paths.length > 0);
  }

  /** Returns true if one of `paths` overlaps a path that a session other than `session` has reserved. */
  isReservedByOther(session: Session, paths: readonly Path[]): boolean {
    for (const request of this.#requests.values()) {
      if (request.session === session || request.paths.length === 0) continue;
      const isHolder = request === this.#lease?.request;
      if (!isHolder && this.#clock.now() - request.requestedAt <= RESERVATION_DELAY_MS) continue;
      const pathIndex = (request.pathIndex ??= new PathTable(request.paths.map((path) => ({ path }))));
      if (!paths.some((path) => pathIndex.findOverlapping(path, () => true))) continue;
      // A claim can last for hours, so deferring locks would not get the request granted.
      if (isHolder || !this.#lockTable.isClaimedByOtherMachine(request.session.machine, request.paths))
        return true;
    }
    return false;
  }

  /** Grants the lease if possible. Must be called when a lock, a claim or the delegation ends. */
  processRequests(): void {
    const request = this.#lease ? undefined : this.#findGrantableRequest();
    if (request) {
      const now = this.#clock.now();
      this.#lease = { request, grantedAt: now, renewedAt: now };
      request.session.send({ type: 'commit-lease-granted' });
    }
    this.#scheduleExpiry();
    this.#onChange();
  }

  #findGrantableRequest(): LeaseRequest | undefined {
    for (const request of this.#requests.values()) {
      const { session, paths } = request;
      // The lock table is incomplete until the delegation is returned.
      if (paths.length > 0 && this.#delegation.isHeldByOther(session)) continue;
      if (!this.#lockTable.findOtherMachineHolder(session.machine, paths)) return request;
    }
    return undefined;
  }

  #scheduleExpiry(): void {
    if (!this.#lease) return this.#expiryTimer.clear();
    const { request, grantedAt, renewedAt } = this.#lease;
    const expiresAt = Math.min(
      this.#sessionsInRefUpdate.has(request.session) ? Infinity : renewedAt + COMMIT_LEASE_TTL_MS,
      this.#requests.size > 1 ? grantedAt + MAX_COMMIT_LEASE_MS : Infinity,
    );
    if (expiresAt === Infinity) this.#expiryTimer.clear();
    else this.#expiryTimer.set(expiresAt - this.#clock.now());
  }
}
