import type { Clock } from '../core/clock.ts';
import type { BulkStore, Store, StoreWrite } from '../core/store.ts';

const RETRY_DELAY_MS = 1000;

/**
 * Buffers writes while the host updates its state in memory. Every message that exposes a change goes through
 * `runAfterFlush`, so a restart loses no acknowledged state. Failed writes are retried indefinitely.
 */
export class WriteBehindStore implements Store {
  /** Called when a write fails. */
  onFailure: () => void = () => {};
  readonly bulk: BulkStore;
  readonly #store: Store;
  readonly #clock: Clock;
  #writes: StoreWrite[] = [];
  #tasks: (() => void)[] = [];
  #flushing: Promise<void> | undefined;
  #cancelRetry: (() => void) | undefined;
  #closed = false;

  constructor(store: Store, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
    this.bulk = {
      ...store.bulk,
      put: (key, bytes) =>
        store.bulk.put(key, bytes).catch((error: unknown) => {
          this.onFailure();
          throw error;
        }),
    };
  }

  get isFailing(): boolean {
    return this.#cancelRetry !== undefined;
  }

  put(key: string, value: unknown): void {
    this.#writes.push({ type: 'put', key, value });
    this.#scheduleFlush();
  }

  delete(key: string): void {
    this.#writes.push({ type: 'del', key });
    this.#scheduleFlush();
  }

  /** Runs `task`, in FIFO order, after all writes queued up to the end of the current tick are persisted. */
  runAfterFlush(task: () => void): void {
    this.#tasks.push(task);
    this.#scheduleFlush();
  }

  write(batch: readonly StoreWrite[]): Promise<void> {
    for (const write of batch) this.#writes.push(write);
    return new Promise((resolve) => this.runAfterFlush(resolve));
  }

  get<T>(key: string): Promise<T | undefined> {
    return this.#store.get(key);
  }

  scan<T>(...range: Parameters<Store['scan']>): AsyncIterable<[string, T]> {
    return this.#store.scan(...range);
  }

  compact(): Promise<void> {
    return this.#store.compact();
  }

  /** Awaits the flush in progress and stops further flushes. Does not close the underlying store. */
  async close(): Promise<void> {
    await this.#flushing;
    this.#closed = true;
    this.#cancelRetry?.();
  }

  #scheduleFlush(): void {
    if (!this.#closed && !this.isFailing) this.#flushing ??= Promise.resolve().then(() => this.#flush());
  }

  async #flush(): Promise<void> {
    while (this.#writes.length > 0 || this.#tasks.length > 0) {
      const writes = this.#writes.splice(0);
      const tasks = this.#tasks.splice(0);
      try {
        if (writes.length > 0) await this.#store.write(writes);
      } catch {
        this.#writes = writes.concat(this.#writes);
        this.#tasks = tasks.concat(this.#tasks);
        this.#cancelRetry = this.#clock.after(RETRY_DELAY_MS, () => (this.#flushing = this.#flush()));
        this.onFailure();
        break;
      }
      this.#cancelRetry = undefined;
      for (const task of tasks) task();
    }
    this.#flushing = undefined;
  }
}
