import { LRUCache } from 'lru-cache';
import type { TreeListing } from '../core/git-tree.ts';

const MAX_ENTRIES = 250_000;
const TTL_MS = 5000;

/**
 * Decoded trees, keyed by tree or commit id. Avoids rereading a large directory for each batch of a checkout.
 */
export type TreeCache = LRUCache<string, TreeListing>;

export function createTreeCache(): TreeCache {
  return new LRUCache({
    maxSize: MAX_ENTRIES,
    sizeCalculation: ({ size }) => size + 1,
    ttl: TTL_MS,
    ttlAutopurge: true,
  });
}
