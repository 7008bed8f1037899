import type { Clock } from '../../core/clock.ts';
import type { Store, StoreWrite } from '../../core/store.ts';

/** Long enough for the steps of one save to become one write. */
const WRITE_DELAY_MS = 20;

/** A Map whose changes are written to the store. */
export class Table<Value> extends Map<string, Value> {
  onWrite: ((key: string, value: Value | undefined) => void) | undefined;

  override set(key: string, value: Value): this {
    this.onWrite?.(key, value);
    return super.set(key, value);
  }

  override delete(key: string): boolean {
    if (this.has(key)) this.onWrite?.(key, undefined);
    return super.delete(key);
  }

  override clear(): void {
    for (const key of this.keys()) this.delete(key);
  }
}

/** Writes the engine's records behind, in atomic batches. */
export class TableStore {
  private unwritten = new Map<string, unknown>();
  private isScheduled = false;
  private lastWrite: Promise<void> = Promise.resolve();

  constructor(
    readonly store: Store,
    private readonly clock: Clock,
    private readonly onError: (error: unknown) => void,
  ) {}

  async openTable<Value>(name: string): Promise<Table<Value>> {
    const table = new Table<Value>();
    for await (const [key, value] of this.store.scan<Value>(`${name}/`)) table.set(key, value);
    table.onWrite = (key, value) => this.write(`${name}/${key}`, value);
    return table;
  }

  async get<Value>(key: string): Promise<Value | undefined> {
    return this.unwritten.has(key)
      ? (this.unwritten.get(key) as Value | undefined)
      : this.store.get<Value>(key);
  }

  /** An undefined `value` deletes the key. */
  write(key: string, value: unknown): void {
    this.unwritten.set(key, value);
    if (this.isScheduled) return;
    this.isScheduled = true;
    this.clock.after(WRITE_DELAY_MS, () => void this.flush().catch(this.onError));
  }

  /** After a failure, such as a full disk, the changes remain for the next flush. */
  flush(): Promise<void> {
    this.isScheduled = false;
    if (this.unwritten.size === 0) return this.lastWrite;
    const changes = this.unwritten;
    this.unwritten = new Map();
    const batch = [...changes].map(([key, value]): StoreWrite =>
      value === undefined ? { type: 'del', key } : { type: 'put', key, value },
    );
    this.lastWrite = this.store.write(batch).catch((error: unknown) => {
      this.unwritten = new Map([...changes, ...this.unwritten]);
      throw error;
    });
    return this.lastWrite;
  }
}
