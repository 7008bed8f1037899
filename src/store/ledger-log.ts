import type { Clock } from '../core/clock.ts';
import { MIB } from '../core/limits.ts';
import type { Store, StoreWrite } from '../core/store.ts';
import { eraseFreeText, listFreeTexts, type LedgerEvent } from '../protocol/ledger.ts';
import { MAX_LEDGER_BYTES, MAX_LEDGER_EVENTS, RETENTION_MS } from './retention.ts';

const EVENT_KEY_PREFIX = 'ledger-event/';
const POSITION_KEY = 'ledger-position';
/** The number of newest event ids retained for deduplication. */
const MAX_RECENT_IDS = 5000;
/** Pages are also limited by size, because one commit event can list every file in the repo. */
const PAGE_BYTES = MIB;

interface StoredEvent {
  /** From the local clock, independent of the author's `event.at`. */
  readonly storedAt: number;
  readonly event: LedgerEvent;
}

function formatPositionKey(position: number): string {
  return String(position).padStart(16, '0');
}

/** Slightly overestimates the stored size. */
function estimateEventBytes(event: LedgerEvent): number {
  return JSON.stringify(event).length;
}

/** A log that is append-only, except for pruning and purges. Events are numbered from 1. */
export class LedgerLog {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #recentIds: Set<string>;
  #position: number;
  /** Writes not yet issued, including failed ones, which are retried with the next batch. */
  #pendingWrites: StoreWrite[] = [];
  #lastWrite: Promise<void> = Promise.resolve();
  #lastReplacement: Promise<unknown> = Promise.resolve();

  private constructor(store: Store, clock: Clock, position: number, recentIds: string[]) {
    this.#store = store;
    this.#clock = clock;
    this.#position = position;
    this.#recentIds = new Set(recentIds);
  }

  static async open(store: Store, clock: Clock): Promise<LedgerLog> {
    const ids: string[] = [];
    for await (const [, { event }] of store.scan<StoredEvent>(EVENT_KEY_PREFIX, {
      reverse: true,
      limit: MAX_RECENT_IDS,
    })) {
      ids.push(event.id);
    }
    return new LedgerLog(store, clock, (await store.get<number>(POSITION_KEY)) ?? 0, ids.reverse());
  }

  /** The position of the newest event. */
  get position(): number {
    return this.#position;
  }

  /** Returns the `events` that are not duplicates. They are persisted asynchronously. */
  append(events: readonly LedgerEvent[]): LedgerEvent[] {
    const added: LedgerEvent[] = [];
    for (const event of events) {
      if (this.#recentIds.has(event.id)) continue;
      this.#recentIds.add(event.id);
      added.push(event);
      const value: StoredEvent = { storedAt: this.#clock.now(), event };
      this.#pendingWrites.push({
        type: 'put',
        key: EVENT_KEY_PREFIX + formatPositionKey(++this.#position),
        value,
      });
    }
    for (const id of this.#recentIds) {
      if (this.#recentIds.size <= MAX_RECENT_IDS) break;
      this.#recentIds.delete(id);
    }
    this.#writePending();
    return added;
  }

  /** Resolves when all appended events are persisted. Rejects if the write fails. */
  flush(): Promise<void> {
    this.#writePending();
    return this.#lastWrite;
  }

  /** Returns up to `limit` events after `position`, oldest first, and the position to resume from. */
  async readSince(position: number, limit: number): Promise<{ position: number; events: LedgerEvent[] }> {
    const end = this.#position;
    await this.flush();
    const events: LedgerEvent[] = [];
    let bytes = 0;
    for await (const [key, { event }] of this.#store.scan<StoredEvent>(EVENT_KEY_PREFIX, {
      after: formatPositionKey(position),
      limit,
    })) {
      position = Number(key);
      events.push(event);
      if ((bytes += estimateEventBytes(event)) > PAGE_BYTES) break;
    }
    return { position: events.length > 0 ? position : end, events };
  }

  async *readNewestFirst(): AsyncIterable<LedgerEvent> {
    await this.flush().catch(() => {});
    for await (const [, { event }] of this.#store.scan<StoredEvent>(EVENT_KEY_PREFIX, { reverse: true }))
      yield event;
  }

  async findEvent(id: string): Promise<LedgerEvent | undefined> {
    for await (const event of this.readNewestFirst()) if (event.id === id) return event;
    return undefined;
  }

  /** Erases the free text of event `eventId` from all events and from disk. Returns the number changed. */
  async eraseText(eventId: string): Promise<number> {
    await this.flush();
    const event = await this.findEvent(eventId);
    let changedCount = 0;
    for (const text of event ? listFreeTexts(event) : []) changedCount += await this.replaceText(text);
    if (changedCount > 0) await this.#store.compact();
    return changedCount;
  }

  /** Atomically applies `eraseFreeText` to all events, without compacting. Returns the number changed. */
  replaceText(text: string): Promise<number> {
    // Serialized, because concurrent rewrites of one event would restore each other's text.
    const replacement = this.#lastReplacement.then(() => this.#replaceText(text));
    this.#lastReplacement = replacement.catch(() => {});
    return replacement;
  }

  /** Deletes the oldest events that exceed `RETENTION_MS`, `MAX_LEDGER_EVENTS` or `maxBytes`. */
  async prune(maxBytes = MAX_LEDGER_BYTES): Promise<void> {
    const cutoffTime = this.#clock.now() - RETENTION_MS;
    const deletes: StoreWrite[] = [];
    let [count, bytes] = [0, 0];
    for await (const [key, { storedAt, event }] of this.#store.scan<StoredEvent>(EVENT_KEY_PREFIX, {
      reverse: true,
    })) {
      const isExpired =
        storedAt < cutoffTime ||
        ++count > MAX_LEDGER_EVENTS ||
        (bytes += estimateEventBytes(event)) > maxBytes;
      if (isExpired) deletes.push({ type: 'del', key: EVENT_KEY_PREFIX + key });
    }
    if (deletes.length > 0) await this.#store.write(deletes);
  }

  async #replaceText(text: string): Promise<number> {
    await this.flush();
    const batch: StoreWrite[] = [];
    for await (const [key, stored] of this.#store.scan<StoredEvent>(EVENT_KEY_PREFIX)) {
      const event = eraseFreeText(stored.event, text);
      if (event !== stored.event)
        batch.push({ type: 'put', key: EVENT_KEY_PREFIX + key, value: { ...stored, event } });
    }
    if (batch.length > 0) await this.#store.write(batch);
    return batch.length;
  }

  #writePending(): void {
    if (this.#pendingWrites.length === 0) return;
    const batch = this.#pendingWrites.splice(0);
    this.#lastWrite = this.#store.write([
      ...batch,
      { type: 'put', key: POSITION_KEY, value: this.#position },
    ]);
    this.#lastWrite.catch(() => (this.#pendingWrites = batch.concat(this.#pendingWrites)));
  }
}
