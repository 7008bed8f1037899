// A memoizing replacement for Hive's codec, for many machines in one process. Real machines each decode on
// their own CPU. Here each receives every byte, but identical messages are decoded once.
import { decode as decodeUncached } from '../../src/link/codec.ts';

export * from '../../src/link/codec.ts';

const MAX_CACHE_SIZE = 4000;
/** A prefix of this length includes a message's sequence number or path. */
const KEY_BYTES = 80;

const cache = new Map();
/** All machines receive the same message sequence, so `previousEntry.next` is checked before the cache. */
let previousEntry = {};

export function decode(schema, bytes) {
  const entry = previousEntry.next?.bytes.equals(bytes) ? previousEntry.next : getCacheEntry(schema, bytes);
  previousEntry.next = entry;
  previousEntry = entry;
  return entry.decoded;
}

function getCacheEntry(schema, bytes) {
  const key = bytes.toString('latin1', 0, KEY_BYTES) + bytes.length;
  if (cache.size === MAX_CACHE_SIZE) cache.clear();
  if (!cache.get(key)?.bytes.equals(bytes)) {
    const copy = Buffer.from(bytes);
    cache.set(key, { bytes: copy, decoded: decodeUncached(schema, copy) });
  }
  return cache.get(key);
}
