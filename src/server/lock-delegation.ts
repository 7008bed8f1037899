import type { Clock } from '../core/clock.ts';
import { HOST_TIMEOUT_MS } from '../protocol/channel.ts';
import type { Session } from './session.ts';
import { Timer } from './timer.ts';

/**
 * Longer than the client's host timeout, so a holder that missed `recall` is offline before its delegation is
 * revoked.
 */
const DELEGATION_RECALL_TIMEOUT_MS = HOST_TIMEOUT_MS + 500;

/**
 * The condition for running a request:
 * - `undelegated`: no session holds the delegation.
 * - `no-other-holder`: no other session holds it.
 * - `in-order`: no earlier request of the same session is deferred.
 */
export type Precondition = 'undelegated' | 'no-other-holder' | 'in-order';

/**
 * The right of one machine to take locks on a branch without a round trip, and the requests deferred until it
 * is returned.
 */
export class LockDelegation {
  #holder: Session | undefined;
  readonly #deferred: { readonly session: Session; readonly task: () => void }[] = [];
  #isDraining = false;
  readonly #recallTimer: Timer;
  readonly #onReturn: () => void;

  constructor(clock: Clock, onReturn: () => void) {
    this.#recallTimer = new Timer(clock, () => this.#holder?.close());
    this.#onReturn = onReturn;
  }

  isHeldBy(session: Session): boolean {
    return this.#holder === session;
  }

  isHeldByOther(session: Session): boolean {
    return this.#holder !== undefined && this.#holder !== session;
  }

  grant(session: Session): void {
    if (this.#holder || this.#isDraining) return;
    this.#holder = session;
    session.send({ type: 'delegation-granted' });
  }

  recall(): void {
    if (!this.#holder || this.#recallTimer.isSet) return;
    this.#holder.send({ type: 'recall' });
    this.#recallTimer.set(DELEGATION_RECALL_TIMEOUT_MS);
  }

  revoke(session: Session): void {
    if (this.#holder !== session) return;
    this.#holder = undefined;
    this.#recallTimer.clear();
    this.#isDraining = true;
    for (const { session, task } of this.#deferred.splice(0)) if (session.isOpen) task();
    this.#isDraining = false;
    this.#onReturn();
  }

  runWhenReady(session: Session, precondition: Precondition, task: () => void): void {
    if (!this.#mustWait(session, precondition)) return task();
    this.#deferred.push({ session, task });
    this.recall();
  }

  #mustWait(session: Session, precondition: Precondition): boolean {
    if (!this.#holder) return false;
    if (precondition === 'in-order') return this.#deferred.some((entry) => entry.session === session);
    return precondition === 'undelegated' || this.#holder !== session;
  }
}
