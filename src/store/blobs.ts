import type { Clock } from '../core/clock.ts';
import type { Store } from '../core/store.ts';
import type { BlobId } from '../core/version.ts';
import { MAX_STORED_BLOB_BYTES, RETENTION_MS } from './retention.ts';

/**
 * Larger blobs go to the bulk store: LevelDB compaction rewrites values repeatedly, and stalls all writers.
 */
export const MAX_BLOB_VALUE_BYTES = 512 * 1024;

interface BlobHeader {
  readonly at: number;
  readonly size: number;
  /** False while the blob is being written or deleted. */
  readonly whole: boolean;
  /** True if the blob is in the bulk store. */
  readonly isBulk?: boolean;
}

/** A content-addressed store. The bytes of an id never change. */
export class BlobStore {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #prefix: string;
  readonly #pendingWrites = new Map<
    BlobId,
    { readonly bytes: Uint8Array; readonly written: Promise<void> }
  >();
  readonly #pendingDeletes = new Map<BlobId, Promise<void>>();
  /** During a prune, the ids passed to `put` or `has` since it started. */
  #inUse: Set<BlobId> | undefined;
  #lastPrune = Promise.resolve();

  constructor(store: Store, clock: Clock, prefix = 'blob') {
    this.#store = store;
    this.#clock = clock;
    this.#prefix = prefix;
  }

  put(id: BlobId, bytes: Uint8Array): Promise<void> {
    this.#inUse?.add(id);
    const pendingWrite = this.#pendingWrites.get(id);
    if (pendingWrite) return pendingWrite.written;
    const written = this.#write(id, bytes).finally(() => this.#pendingWrites.delete(id));
    this.#pendingWrites.set(id, { bytes, written });
    return written;
  }

  async get(id: BlobId): Promise<Uint8Array | undefined> {
    const pendingWrite = this.#pendingWrites.get(id);
    if (pendingWrite) return pendingWrite.bytes;
    const header = await this.#readHeader(id);
    if (!header?.whole) return undefined;
    return header.isBulk
      ? this.#store.bulk.get(this.#getBulkKey(id))
      : this.#store.get(this.#getValueKey(id));
  }

  /** Returns true if the blob is completely stored. Awaits a pending `put` of `id`. */
  async has(id: BlobId): Promise<boolean> {
    this.#inUse?.add(id);
    await this.#pendingWrites.get(id)?.written.catch(() => {});
    return (await this.#readHeader(id))?.whole ?? false;
  }

  /** Removes deleted blobs from disk. */
  compact(): Promise<void> {
    return this.#store.compact();
  }

  async clear(): Promise<void> {
    for await (const [id, header] of this.#scanHeaders()) await this.#delete(id, header);
  }

  /**
   * Deletes blobs older than `RETENTION_MS`, then the oldest until the total is within `maxBytes`. Skips
   * `retained`.
   */
  prune(retained: ReadonlySet<BlobId>, maxBytes = MAX_STORED_BLOB_BYTES): Promise<void> {
    const prune = (): Promise<void> => this.#prune(retained, maxBytes);
    return (this.#lastPrune = this.#inUse ? this.#lastPrune.then(prune, prune) : prune());
  }

  async #prune(retained: ReadonlySet<BlobId>, maxBytes: number): Promise<void> {
    const inUse = (this.#inUse = new Set(this.#pendingWrites.keys()));
    try {
      const stored: [BlobId, BlobHeader][] = [];
      for await (const entry of this.#scanHeaders()) stored.push(entry);
      let totalBytes = stored.reduce((sum, [, header]) => sum + header.size, 0);
      const cutoffTime = this.#clock.now() - RETENTION_MS;
      for (const [id, header] of stored.sort(([, a], [, b]) => a.at - b.at)) {
        if (header.at >= cutoffTime && totalBytes <= maxBytes) break;
        if (retained.has(id) || inUse.has(id)) continue;
        await this.#delete(id, header);
        totalBytes -= header.size;
      }
    } finally {
      this.#inUse = undefined;
    }
  }

  async #write(id: BlobId, bytes: Uint8Array): Promise<void> {
    const header = { at: this.#clock.now(), size: bytes.length, whole: true };
    if (bytes.length <= MAX_BLOB_VALUE_BYTES) {
      return this.#store.write([
        { type: 'put', key: this.#getValueKey(id), value: bytes },
        { type: 'put', key: this.#getHeaderKey(id), value: header },
      ]);
    }
    await this.#pendingDeletes.get(id)?.catch(() => {});
    const existing = await this.#readHeader(id);
    if (existing?.whole) return this.#putHeader(id, { ...existing, at: header.at });
    if (existing) await this.#delete(id, existing);
    await this.#putHeader(id, { ...header, isBulk: true, whole: false });
    try {
      await this.#store.bulk.put(this.#getBulkKey(id), bytes);
    } catch (error) {
      // After ENOSPC, the partial file would occupy the remaining space.
      await this.#store.bulk.delete(this.#getBulkKey(id));
      throw error;
    }
    await this.#putHeader(id, { ...header, isBulk: true });
  }

  #delete(id: BlobId, header: BlobHeader): Promise<void> {
    const deleteKeys = (): Promise<void> =>
      this.#store.write([this.#getHeaderKey(id), this.#getValueKey(id)].map((key) => ({ type: 'del', key })));
    if (!header.isBulk) return deleteKeys();
    // Delete the header last, so that a crash leaves no unreferenced file.
    const deletion =
      this.#pendingDeletes.get(id) ??
      this.#putHeader(id, { ...header, whole: false })
        .then(() => this.#store.bulk.delete(this.#getBulkKey(id)))
        .then(deleteKeys)
        .finally(() => this.#pendingDeletes.delete(id));
    this.#pendingDeletes.set(id, deletion);
    return deletion;
  }

  #putHeader(id: BlobId, value: BlobHeader): Promise<void> {
    return this.#store.write([{ type: 'put', key: this.#getHeaderKey(id), value }]);
  }

  #getBulkKey(id: BlobId): string {
    return `${this.#prefix}-${id}`;
  }

  #getValueKey(id: BlobId): string {
    return `${this.#prefix}-piece/${id}/0`;
  }

  #readHeader(id: BlobId): Promise<BlobHeader | undefined> {
    return this.#store.get(this.#getHeaderKey(id));
  }

  #scanHeaders(): AsyncIterable<[BlobId, BlobHeader]> {
    return this.#store.scan(this.#getHeaderKey(''));
  }

  #getHeaderKey(id: BlobId): string {
    return `${this.#prefix}-header/${id}`;
  }
}
