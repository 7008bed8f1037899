import type { Clock } from '../core/clock.ts';
import type { Request, Session } from './session.ts';

export const MAX_LOCK_DEFERRAL_MS = 5000;

export interface LockRequest {
  readonly session: Session;
  readonly request: Request<'lock'>;
}

/** The `lock` requests that wait for a commit lease to end, in FIFO order. */
export class DeferredLocks {
  readonly #clock: Clock;
  readonly #decide: (lock: LockRequest) => void;
  /** Each value cancels the request's timeout. */
  readonly #pending = new Map<LockRequest, () => void>();

  constructor(clock: Clock, decide: (lock: LockRequest) => void) {
    this.#clock = clock;
    this.#decide = decide;
  }

  add(lock: LockRequest): void {
    const cancelTimeout = this.#clock.after(MAX_LOCK_DEFERRAL_MS, () => this.#resume(lock));
    this.#pending.set(lock, cancelTimeout);
  }

  resumeWhere(predicate: (lock: LockRequest) => boolean): void {
    for (const lock of this.#pending.keys()) if (predicate(lock)) this.#resume(lock);
  }

  removeSession(session: Session): void {
    for (const lock of this.#pending.keys()) if (lock.session === session) this.#remove(lock);
  }

  #resume(lock: LockRequest): void {
    this.#remove(lock);
    this.#decide(lock);
  }

  #remove(lock: LockRequest): void {
    this.#pending.get(lock)?.();
    this.#pending.delete(lock);
  }
}
