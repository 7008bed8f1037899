import { ABSENT, type BlobId, parseVersion } from '../core/version.ts';
import type { HostMessage, MessageOf } from '../protocol/messages.ts';
import type { BlobStore } from '../store/blobs.ts';
import type { BranchState } from './branch-state.ts';
import type { LockHandler } from './lock-handler.ts';
import type { Request, Session } from './session.ts';
import type { Subscribers } from './subscribers.ts';

/** Validates the saves of one branch, and broadcasts the accepted ones. */
export class SaveHandler {
  readonly #state: BranchState;
  readonly #subscribers: Subscribers;
  readonly #locks: LockHandler;
  readonly #blobs: BlobStore;

  constructor(state: BranchState, subscribers: Subscribers, locks: LockHandler, blobs: BlobStore) {
    this.#state = state;
    this.#subscribers = subscribers;
    this.#locks = locks;
    this.#blobs = blobs;
  }

  save(session: Session, { id, baseSequence, saves }: Request<'save'>, missingBlobs: Set<BlobId>): void {
    const { machine } = session;
    const rejected: MessageOf<HostMessage, 'save-ack'>['rejected'] = [];
    const accepted = saves.filter(({ path, version, bytes }) => {
      const blob = parseVersion(version)?.blob;
      const isBlobMissing = blob !== undefined && !bytes && missingBlobs.has(blob);
      const reason =
        this.#state.getRejectionReason(path, machine, baseSequence) ??
        (isBlobMissing ? 'no-blob' : undefined);
      if (reason) {
        rejected.push({ path, reason });
      } else if (blob && bytes) {
        void this.#blobs.put(blob, bytes);
        missingBlobs.delete(blob);
      }
      return !reason;
    });
    if (accepted.length > 0) this.#publish(session, accepted);
    session.send({ type: 'save-ack', id, rejected });
  }

  #publish(session: Session, saves: Request<'save'>['saves']): void {
    const { machine } = session;
    const changes = saves.map(({ path, version }) => ({ path, deleted: version === ABSENT }));
    this.#state.advance(machine, this.#state.head, changes);
    const { seq } = this.#state;
    const savesWithLock = saves.filter((save) => save.lock);
    this.#locks.lockAvailable(machine, savesWithLock);
    const entries = saves.map(({ path, actor, version, base }) => {
      return { machine, actor, path, version, base, seq, committerMachine: machine };
    });
    for (const entry of entries) this.#state.overlay.set(entry);
    const entriesWithBytes = entries.map((entry, index) => {
      const bytes = saves[index]?.bytes;
      return bytes ? { ...entry, bytes } : entry;
    });
    this.#subscribers.broadcast({ type: 'saved', seq, entries: entriesWithBytes }, machine);
    session.send({ type: 'saved', seq, entries });
  }
}
