import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Level } from 'level';
import { Packr } from 'msgpackr';
import { getErrorMessage, UserError } from '../core/errors.ts';
import { MIB } from '../core/limits.ts';
import type { BulkStore, Store, StoreWrite } from '../core/store.ts';
import { createFileBulkStore } from './bulk-files.ts';

export const MAX_CODE_POINT = '\u{10ffff}';
const PAGE_ENTRIES = 500;
const PAGE_BYTES = MIB;
/** Created when corruption is detected after opening, so that the next open quarantines the store. */
export const CORRUPTION_MARKER_FILE = 'DAMAGED';

/** Under Node, `Level` is classic-level, but its type omits `compactRange`. */
export type Database = Level<string, Buffer> & { compactRange(start: string, end: string): Promise<void> };
type Operation = { type: 'put'; key: string; value: Buffer } | { type: 'del'; key: string };

const packr = new Packr({ useRecords: false });

export function isCorruptionError(error: unknown): boolean {
  return /Corruption|(MANIFEST|\.ldb).*(No such file|Invalid argument)/.test(getErrorMessage(error));
}

/** Reads observe all previously issued writes. */
export class LevelStore implements Store {
  readonly bulk: BulkStore;
  readonly #database: Database;
  readonly #directory: string;
  /** Resolves when all issued writes have succeeded or failed. */
  #idle: Promise<unknown> = Promise.resolve();
  #pendingBatch: { readonly operations: Operation[]; readonly written: Promise<void> } | undefined;
  #reopening: Promise<void> | undefined;
  #closed = false;

  constructor(database: Database, directory: string) {
    this.#database = database;
    this.#directory = directory;
    this.bulk = createFileBulkStore(join(directory, 'bulk'));
  }

  async get<T>(key: string): Promise<T | undefined> {
    await this.#idle;
    const value = await this.#withDatabase((database) => database.get(key));
    return value === undefined ? undefined : (packr.unpack(value) as T);
  }

  /** Reads a page at a time, so that no iterator is open when the database has to be reopened. */
  async *scan<T>(prefix: string, range: Parameters<Store['scan']>[1] = {}): AsyncIterable<[string, T]> {
    await this.#idle;
    const { reverse = false } = range;
    let { after, limit = Infinity } = range;
    while (limit > 0) {
      const from = after === undefined ? undefined : prefix + after;
      const lowerBound = from === undefined || reverse ? { gte: prefix } : { gt: from };
      const lt = from !== undefined && reverse ? from : prefix + MAX_CODE_POINT;
      const options = { ...lowerBound, lt, reverse, highWaterMarkBytes: PAGE_BYTES };
      const page = await this.#withDatabase((database) => {
        const iterator = database.iterator(options);
        return iterator.nextv(Math.min(limit, PAGE_ENTRIES)).finally(() => iterator.close());
      });
      for (const [key, value] of page) {
        after = key.slice(prefix.length);
        yield [after, packr.unpack(value) as T];
      }
      limit = page.length === 0 ? 0 : limit - page.length;
    }
  }

  write(batch: readonly StoreWrite[]): Promise<void> {
    const encoded = batch.map((write): Operation => {
      return write.type === 'put' ? { ...write, value: packr.pack(write.value) } : write;
    });
    if (!this.#pendingBatch) {
      const operations: Operation[] = [];
      const written = this.#idle.then(() => this.#commit(operations));
      this.#pendingBatch = { operations, written };
      this.#idle = written.catch(() => {});
    }
    for (const operation of encoded) this.#pendingBatch.operations.push(operation);
    return this.#pendingBatch.written;
  }

  /**
   * LevelDB may move a new table to its last level without merging. Tombstones at both ends of the key range
   * force a full merge.
   */
  async compact(): Promise<void> {
    const boundaryKeys = ['\0', MAX_CODE_POINT] as const;
    for (let round = 0; round < 2; round++) {
      await this.write(boundaryKeys.map((key) => ({ type: 'del', key })));
      await this.#withDatabase((database) => database.compactRange(...boundaryKeys));
    }
  }

  async close(): Promise<void> {
    await this.#idle;
    this.#closed = true;
    await this.#reopening?.catch(() => {});
    await this.#database.close();
  }

  async #commit(operations: Operation[]): Promise<void> {
    this.#pendingBatch = undefined;
    try {
      // A chained batch would retain its copy of the values until the next full garbage collection.
      await this.#withDatabase((database) => database.batch(operations));
    } catch (error) {
      // After a failed write, LevelDB's log has a torn record, and appending is unsafe until it is reopened.
      await this.#reopen().catch(() => {});
      throw error;
    }
  }

  async #withDatabase<T>(task: (database: Database) => Promise<T>): Promise<T> {
    if (this.#database.status !== 'open') await this.#reopen();
    try {
      return await task(this.#database);
    } catch (error) {
      if (!isCorruptionError(error)) throw error;
      await writeFile(join(this.#directory, CORRUPTION_MARKER_FILE), '');
      throw new UserError(`${this.#directory} is damaged. Mount again, and Hive rebuilds it from the repo.`);
    }
  }

  #reopen(): Promise<void> {
    if (this.#closed) return Promise.reject(new Error('The store is closed'));
    return (this.#reopening ??= this.#database
      .close()
      .then(() => this.#database.open())
      .finally(() => (this.#reopening = undefined)));
  }
}
