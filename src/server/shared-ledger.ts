import type { Clock } from '../core/clock.ts';
import { MAX_BATCH } from '../core/limits.ts';
import { eraseFreeText, type LedgerEvent, updateOpenNotes } from '../protocol/ledger.ts';
import { LedgerLog } from '../store/ledger-log.ts';
import type { Session } from './session.ts';
import type { WriteBehindStore } from './write-behind-store.ts';

const OPEN_NOTE_KEY_PREFIX = 'open-note/';

/** The host's ledger, and the position of each subscribed session. */
export class SharedLedger {
  readonly log: LedgerLog;
  readonly #store: WriteBehindStore;
  readonly #openNotes: Map<string, LedgerEvent>;
  readonly #readers = new Map<Session, { position: number; isLive: boolean }>();

  private constructor(store: WriteBehindStore, log: LedgerLog, openNotes: Map<string, LedgerEvent>) {
    this.#store = store;
    this.log = log;
    this.#openNotes = openNotes;
  }

  static async open(store: WriteBehindStore, clock: Clock): Promise<SharedLedger> {
    const openNotes = new Map<string, LedgerEvent>();
    for await (const [id, event] of store.scan<LedgerEvent>(OPEN_NOTE_KEY_PREFIX)) openNotes.set(id, event);
    return new SharedLedger(store, await LedgerLog.open(store, clock), openNotes);
  }

  listOpenNotes(): LedgerEvent[] {
    return [...this.#openNotes.values()].sort((a, b) => a.at - b.at);
  }

  /** Also searches the open notes, which outlive their pruned events. */
  async findEvent(id: string): Promise<LedgerEvent | undefined> {
    return (await this.log.findEvent(id)) ?? this.#openNotes.get(id);
  }

  /** Erases `text` from the open notes and the log. Does not compact the store. */
  async replaceText(text: string): Promise<void> {
    for (const [id, note] of this.#openNotes) {
      const erasedNote = eraseFreeText(note, text);
      if (erasedNote === note) continue;
      this.#openNotes.set(id, erasedNote);
      this.#store.put(OPEN_NOTE_KEY_PREFIX + id, erasedNote);
    }
    await this.log.replaceText(text);
    await this.#store.write([]);
  }

  /** Sends the events after `position`, then each new event. */
  async subscribe(session: Session, position: number): Promise<void> {
    const reader = { position: position > this.log.position ? 0 : position, isLive: false };
    this.#readers.set(session, reader);
    while (reader.position < this.log.position) {
      const page = await this.log.readSince(reader.position, MAX_BATCH);
      if (this.#readers.get(session) !== reader) return;
      reader.position = page.position;
      session.send({ type: 'ledger', ...page });
      await session.waitForDrain();
    }
    reader.isLive = true;
  }

  unsubscribe(session: Session): void {
    this.#readers.delete(session);
  }

  record(sender: Session, events: LedgerEvent[]): void {
    const added = this.log.append(events);
    for (const event of added) this.#updateOpenNotes(event);
    const message = { type: 'ledger', position: this.log.position, events: added } as const;
    for (const [session, reader] of this.#readers) {
      if (reader.isLive) reader.position = message.position;
      // The echo is the sender's acknowledgement, so it includes duplicates.
      if (session === sender) session.send({ type: 'ledger', position: reader.position, events });
      else if (reader.isLive && added.length > 0) session.sendBatched(message);
    }
  }

  #updateOpenNotes(event: LedgerEvent): void {
    const id = updateOpenNotes(this.#openNotes, event);
    if (id === undefined) return;
    if (this.#openNotes.has(id)) this.#store.put(OPEN_NOTE_KEY_PREFIX + id, event);
    else this.#store.delete(OPEN_NOTE_KEY_PREFIX + id);
  }
}
