import { getErrorMessage } from '../core/errors.ts';
import { MAX_INLINE_BYTES, MAX_TEXT_CHARS } from '../core/limits.ts';
import { type Path, pathToText } from '../core/path.ts';
import type { HostMessage, MessageOf } from '../protocol/messages.ts';
import type { BranchState } from './branch-state.ts';
import type { CommitLeaseQueue } from './commit-lease-queue.ts';
import type { LockDelegation } from './lock-delegation.ts';
import type { Request, Session } from './session.ts';
import type { Subscribers } from './subscribers.ts';

export type RefUpdate = Request<'update-ref'>;
type Rejection = Pick<MessageOf<HostMessage, 'ref-rejected'>, 'reason' | 'detail'>;

export interface PackAdmission {
  /** Returns true if a move from `update.from` needs a pack, against which `update.paths` is verified. */
  isRequired(update: RefUpdate): boolean;
  /** Verifies and caches `update.pack`. Resolves to the reason to reject it, or null. */
  admit(update: RefUpdate): Promise<string | null>;
}

interface PendingUpdate {
  readonly session: Session;
  readonly update: RefUpdate;
}

/** Decides the ref updates of one branch, one at a time in FIFO order. */
export class RefUpdateHandler {
  readonly #state: BranchState;
  readonly #subscribers: Subscribers;
  readonly #delegation: LockDelegation;
  readonly #commitLeases: CommitLeaseQueue;
  readonly #packAdmission: PackAdmission;
  #queue: PendingUpdate[] = [];
  #current: PendingUpdate | undefined;

  constructor(
    state: BranchState,
    subscribers: Subscribers,
    delegation: LockDelegation,
    commitLeases: CommitLeaseQueue,
    packAdmission: PackAdmission,
  ) {
    this.#state = state;
    this.#subscribers = subscribers;
    this.#delegation = delegation;
    this.#commitLeases = commitLeases;
    this.#packAdmission = packAdmission;
  }

  enqueue(session: Session, update: RefUpdate): void {
    if (isHeadMove(update)) this.#commitLeases.beginRefUpdate(session);
    this.#queue.push({ session, update });
    this.#processQueue();
  }

  removeSession(session: Session): void {
    for (const pending of [this.#current, ...this.#queue]) {
      if (pending?.session === session)
        sendRejection(pending, { reason: 'moved', detail: 'This machine left the branch.' });
    }
    this.#queue = this.#queue.filter((pending) => pending.session !== session);
    if (this.#current?.session === session) this.#current = undefined;
    this.#processQueue();
  }

  #processQueue(): void {
    while (!this.#current) {
      const next = this.#queue.shift();
      if (!next) return;
      const rejection = this.#findRejection(next);
      if (rejection) this.#complete(next, rejection);
      else void this.#verifyAndDecide(next);
    }
  }

  async #verifyAndDecide(pending: PendingUpdate): Promise<void> {
    this.#current = pending;
    const { session, update } = pending;
    const detail = await (this.#packAdmission.isRequired(update)
      ? this.#packAdmission.admit(update).catch(getErrorMessage)
      : null);
    if (this.#current !== pending) return;
    this.#delegation.runWhenReady(session, 'no-other-holder', () => {
      if (this.#current !== pending) return;
      this.#current = undefined;
      // Locks, saves and the lease may have changed during verification.
      this.#complete(pending, detail === null ? this.#findRejection(pending) : { reason: 'invalid', detail });
      this.#processQueue();
    });
  }

  #findRejection({ session, update }: PendingUpdate): Rejection | undefined {
    if (update.from !== this.#state.head) return { reason: 'moved', detail: 'The head has moved.' };
    if (isHeadMove(update) && this.#commitLeases.isHeldByOther(session))
      return { reason: 'moved', detail: 'Another machine holds the commit lease.' };
    const exemptPaths = this.#getExemptPaths(update);
    for (const path of update.paths) {
      if (exemptPaths.has(path)) continue;
      const reason = this.#state.getRejectionReason(path, session.machine, update.baseSequence);
      const verb = reason === 'held' ? 'holds' : 'has changed';
      if (reason) return { reason, detail: `Another machine ${verb} ${pathToText(path)}.` };
    }
    return undefined;
  }

  /** Returns the paths whose newest content `update` does not change, because the overlay contains it. */
  #getExemptPaths({ syncedPaths }: RefUpdate): Set<Path> {
    return new Set(syncedPaths.filter((path) => this.#state.overlay.get(path)));
  }

  #complete(pending: PendingUpdate, rejection: Rejection | undefined): void {
    if (rejection) sendRejection(pending, rejection);
    else this.#accept(pending);
    // Last, so that the next holder receives `head` before its grant.
    if (isHeadMove(pending.update)) this.#commitLeases.finishRefUpdate(pending.session);
  }

  #accept({ session, update }: PendingUpdate): void {
    const { machine } = session;
    const { overlay } = this.#state;
    const { id, to, paths, pack } = update;
    const exemptPaths = this.#getExemptPaths(update);
    const changes = paths.filter((path) => !exemptPaths.has(path)).map((path) => ({ path, deleted: false }));
    this.#state.advance(machine, to, changes);
    const removedPaths = update.committedEntries
      .filter(({ path, seq }) => (overlay.get(path)?.seq ?? Infinity) <= seq)
      .map(({ path }) => path);
    for (const path of removedPaths) overlay.delete(path);

    const head = { type: 'head', seq: this.#state.seq, machine, head: to, removedPaths } as const;
    const arePathsKnown = !isHeadMove(update) || this.#packAdmission.isRequired(update);
    this.#subscribers.broadcast(
      {
        ...head,
        changedPaths: arePathsKnown ? paths : null,
        committedPaths: removedPaths.filter((path) => exemptPaths.has(path)),
        ...(pack && pack.length <= MAX_INLINE_BYTES && { pack }),
      },
      machine,
    );
    session.send({ ...head, changedPaths: arePathsKnown ? [] : null, committedPaths: [] });
    session.send({ type: 'ref-accepted', id });
  }
}

function isHeadMove({ from, to }: RefUpdate): boolean {
  return from !== to;
}

function sendRejection({ session, update }: PendingUpdate, { reason, detail }: Rejection): void {
  session.send({ type: 'ref-rejected', id: update.id, reason, detail: detail.slice(0, MAX_TEXT_CHARS) });
}
