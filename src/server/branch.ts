import type { Clock } from '../core/clock.ts';
import type { BlobId } from '../core/version.ts';
import type { BlobStore } from '../store/blobs.ts';
import type { BranchState } from './branch-state.ts';
import { CommitLeaseQueue } from './commit-lease-queue.ts';
import { DeferredLocks } from './deferred-locks.ts';
import { LastWriterSequence } from './last-writer-sequence.ts';
import { LockDelegation } from './lock-delegation.ts';
import { LockHandler } from './lock-handler.ts';
import { type PackAdmission, RefUpdateHandler } from './ref-update-handler.ts';
import { SaveHandler } from './save-handler.ts';
import type { Request, Session } from './session.ts';
import { Subscribers } from './subscribers.ts';

/**
 * A `burst` request is granted the delegation if no other machine has requested a lock within this window.
 */
const CONTENTION_WINDOW_MS = 1000;

export type BranchRequest = Request<
  | 'lock'
  | 'locks-acquired'
  | 'unlock'
  | 'delegation-returned'
  | 'claim'
  | 'cancel'
  | 'renew'
  | 'release'
  | 'acquire-commit-lease'
  | 'release-commit-lease'
  | 'update-ref'
>;

/** Tracks the machines on one branch, and orders and dispatches their requests. */
export class Branch {
  readonly state: BranchState;
  readonly delegation: LockDelegation;
  readonly locks: LockHandler;
  readonly subscribers = new Subscribers();
  /** The machines on this branch, including disconnected ones that have not been evicted yet. */
  readonly members = new Set<string>();
  readonly #commitLeases: CommitLeaseQueue;
  readonly #deferredLocks: DeferredLocks;
  readonly #saveHandler: SaveHandler;
  readonly #refUpdateHandler: RefUpdateHandler;
  readonly #lastLockRequest = new LastWriterSequence();
  readonly #clock: Clock;

  constructor(state: BranchState, clock: Clock, blobs: BlobStore, packAdmission: PackAdmission) {
    this.state = state;
    this.#clock = clock;
    this.delegation = new LockDelegation(clock, () => {
      this.#commitLeases.processRequests();
      this.#delegateIfAlone();
    });
    this.locks = new LockHandler(state.lockTable, this.subscribers, clock, (claimsChanged) => {
      this.#commitLeases.processRequests();
      if (claimsChanged) this.#delegateIfAlone();
    });
    this.#commitLeases = new CommitLeaseQueue(state.lockTable, this.delegation, clock, () =>
      this.#deferredLocks.resumeWhere(
        ({ session, request }) => !this.#commitLeases.isReservedByOther(session, request.paths),
      ),
    );
    this.#deferredLocks = new DeferredLocks(clock, ({ session, request }) =>
      this.delegation.runWhenReady(session, 'no-other-holder', () => this.#lock(session, request)),
    );
    this.#saveHandler = new SaveHandler(state, this.subscribers, this.locks, blobs);
    this.#refUpdateHandler = new RefUpdateHandler(
      state,
      this.subscribers,
      this.delegation,
      this.#commitLeases,
      packAdmission,
    );
  }

  /**
   * `sendSnapshot` runs after the locks and claims in `join` are restored, before any other message is sent
   * to `session`.
   */
  attach(session: Session, join: Request<'join'>, sendSnapshot: () => void): void {
    this.members.add(session.machine);
    this.delegation.recall();
    this.locks.restore(session.machine, join);
    this.subscribers.set(session.machine, session);
    sendSnapshot();
    this.#reassignOrphanedEntries();
    this.#delegateIfAlone();
  }

  /** Called when `session` closes or switches branch. The machine retains its locks and claims. */
  detach(session: Session): void {
    this.subscribers.delete(session.machine);
    this.#deferredLocks.removeSession(session);
    this.#commitLeases.release(session);
    this.#refUpdateHandler.removeSession(session);
    this.locks.cancel(session.machine);
    this.delegation.revoke(session);
  }

  /** Decides the deferred `lock` requests of `session` without waiting for the commit lease to end. */
  resumeDeferredLocks(session: Session): void {
    this.#deferredLocks.resumeWhere((lock) => lock.session === session);
  }

  evictMachine(machine: string): void {
    this.members.delete(machine);
    if (this.members.size === 0) this.state.clearRecentChanges();
    this.locks.releaseLocks(machine);
    this.#reassignOrphanedEntries();
    this.#delegateIfAlone();
  }

  handle(session: Session, request: BranchRequest): void {
    const { delegation, locks } = this;
    const { machine } = session;
    switch (request.type) {
      case 'lock':
        this.#lastLockRequest.record(machine, this.#clock.now());
        return delegation.runWhenReady(session, 'no-other-holder', () => {
          if (this.#commitLeases.isReservedByOther(session, request.paths))
            this.#deferredLocks.add({ session, request });
          else this.#lock(session, request);
        });
      case 'locks-acquired': {
        const requested = request.paths.map((path) => ({ path, actor: request.actor }));
        return delegation.runWhenReady(session, 'no-other-holder', () =>
          locks.lockAvailable(machine, requested),
        );
      }
      case 'unlock':
        // The holder's locks never wait for the delegation, so its unlocks must not either.
        if (delegation.isHeldBy(session)) return locks.unlock(machine, request.paths);
        return delegation.runWhenReady(session, 'in-order', () => locks.unlock(machine, request.paths));
      case 'delegation-returned':
        return delegation.revoke(session);
      case 'claim':
        return delegation.runWhenReady(session, 'undelegated', () => locks.claim(session, request));
      case 'cancel':
        return delegation.runWhenReady(session, 'in-order', () => locks.cancel(machine, request.id));
      case 'renew':
        return delegation.runWhenReady(session, 'in-order', () => locks.renew(machine, request.actor));
      case 'release':
        return delegation.runWhenReady(session, request.force ? 'undelegated' : 'in-order', () =>
          locks.release(session, request),
        );
      case 'acquire-commit-lease':
        return this.#commitLeases.acquire(session, request.paths);
      case 'release-commit-lease':
        return this.#commitLeases.release(session);
      case 'update-ref':
        return delegation.runWhenReady(session, 'no-other-holder', () =>
          this.#refUpdateHandler.enqueue(session, request),
        );
    }
  }

  /** `missingBlobs` are the blobs that `request` references and the host has not stored. */
  save(session: Session, request: Request<'save'>, missingBlobs: Set<BlobId>): void {
    this.delegation.runWhenReady(session, 'no-other-holder', () =>
      this.#saveHandler.save(session, request, missingBlobs),
    );
  }

  #lock(session: Session, request: Request<'lock'>): void {
    this.locks.lock(session, request, () => {
      const uncontendedMs = this.#clock.now() - this.#lastLockRequest.getLatestExcluding(session.machine);
      if (request.burst && uncontendedMs >= CONTENTION_WINDOW_MS) this.#delegateTo(session);
    });
  }

  #delegateIfAlone(): void {
    const [session] = this.subscribers.values();
    if (session && this.members.size === 1) this.#delegateTo(session);
  }

  #delegateTo(session: Session): void {
    if (this.state.lockTable.waiters.length > 0 || this.#commitLeases.hasOtherRequestWithPaths(session))
      return;
    this.delegation.grant(session);
  }

  #reassignOrphanedEntries(): void {
    const [committerMachine] = this.subscribers.keys();
    const orphans = [...this.state.overlay.values()].filter(
      (entry) => !this.members.has(entry.committerMachine),
    );
    if (committerMachine === undefined || orphans.length === 0) return;
    for (const entry of orphans) this.state.overlay.set({ ...entry, committerMachine });
    this.subscribers.broadcast({
      type: 'commit-reassigned',
      paths: orphans.map((entry) => entry.path),
      committerMachine,
    });
  }
}
