export type StoreWrite =
  | { readonly type: 'put'; readonly key: string; readonly value: unknown }
  | { readonly type: 'del'; readonly key: string };

/**
 * Stores large values separately, so that they do not block other writes. A failed `put` may leave a partial
 * value.
 */
export interface BulkStore {
  get(key: string): Promise<Uint8Array | undefined>;
  put(key: string, bytes: Uint8Array): Promise<void>;
  delete(key: string): Promise<void>;
}

/**
 * An ordered key-value store: LevelDB, or in-memory in the simulator. Values are plain data or byte arrays.
 */
export interface Store {
  readonly bulk: BulkStore;
  get<T>(key: string): Promise<T | undefined>;
  /**
   * Yields the entries whose keys start with `prefix`, in key order. The yielded keys and `range.after` omit
   * the prefix.
   */
  scan<T>(
    prefix: string,
    range?: { readonly after?: string; readonly reverse?: boolean; readonly limit?: number },
  ): AsyncIterable<[key: string, value: T]>;
  /** Applies `batch` atomically. Batches are applied in call order. */
  write(batch: readonly StoreWrite[]): Promise<void>;
  /** Removes deleted values from disk. Slow, because it rewrites the store. */
  compact(): Promise<void>;
  close(): Promise<void>;
}
