import type { Clock } from '../core/clock.ts';
import { MAX_PACK_BYTES } from '../core/limits.ts';
import type { Store } from '../core/store.ts';
import { BlobStore } from '../store/blobs.ts';

/** Above this length, a single pack from a machine is faster to unpack than the chain. */
const MAX_CHAIN_LENGTH = 200;

/**
 * The packs of ref updates. The key `FROM-TO` holds a pack, and the key `TO` holds the first `FROM` recorded
 * for it.
 */
export class PackCache {
  readonly blobs: BlobStore;

  constructor(store: Store, clock: Clock) {
    this.blobs = new BlobStore(store, clock, 'pack');
  }

  async add(from: string, to: string, pack: Uint8Array): Promise<void> {
    if (await this.blobs.has(to)) return;
    await Promise.all([this.blobs.put(`${from}-${to}`, pack), this.blobs.put(to, Buffer.from(from))]);
  }

  /**
   * Returns the packs from one of `haves` to `want`, oldest first, or `[]` if the chain is incomplete or too
   * large.
   */
  async findChain(want: string, haves: readonly string[]): Promise<Uint8Array[]> {
    const packs: Uint8Array[] = [];
    let totalBytes = 0;
    for (let to = want; !haves.includes(to);) {
      const link = await this.blobs.get(to);
      if (!link) return [];
      const from = Buffer.from(link).toString();
      const pack = await this.blobs.get(`${from}-${to}`);
      if (!pack || packs.length === MAX_CHAIN_LENGTH || (totalBytes += pack.length) > MAX_PACK_BYTES)
        return [];
      packs.push(pack);
      to = from;
    }
    return packs.reverse();
  }
}
