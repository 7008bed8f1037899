import { LRUCache } from 'lru-cache';
import { splitIntoBatches } from '../../core/batches.ts';
import type { Clock } from '../../core/clock.ts';
import type { CommitId } from '../../git/repo.ts';
import { MAX_KNOWN_COMMITS, RETENTION_MS } from '../../store/retention.ts';
import type { TableStore } from './table-store.ts';

const KEY_PREFIX = 'provenance/';
const MAX_CACHED_COMMITS = 256;

/** A commit with no provenance was made by hand on this machine, or came from upstream. */
export interface Provenance {
  /** `local` commits were built here from scanned saves. `remote` ones came from other machines. */
  readonly origin: 'local' | 'remote';
  /** Set on an auto-commit. */
  readonly parent?: CommitId | null;
  /** The commit holds content that was committed here by hand, or that no save's scan has cleared for others. */
  readonly isManual?: boolean;
}

export function isScanned(provenance: Provenance | undefined): boolean {
  return provenance !== undefined && !provenance.isManual;
}

/** Records where commits came from. A busy team makes thousands an hour, so only the newest stay in memory. */
export class CommitProvenance {
  private readonly cache = new LRUCache<CommitId, Provenance>({ max: MAX_CACHED_COMMITS });

  constructor(
    private readonly tableStore: TableStore,
    private readonly clock: Clock,
  ) {}

  record(id: CommitId, provenance: Provenance): void {
    this.cache.set(id, provenance);
    this.tableStore.write(KEY_PREFIX + id, { ...provenance, at: this.clock.now() });
  }

  /** Returns true if `id` is `ancestor`, or follows it by recent auto-commits alone. That saves running Git. */
  isAutoCommitChain(ancestor: CommitId | null, id: CommitId | null): boolean {
    let current: CommitId | null | undefined = id;
    while (current && current !== ancestor) current = this.cache.peek(current)?.parent;
    return current === ancestor;
  }

  /** Returns the provenance of each of `commits`, in order. */
  async load(commits: readonly { readonly id: CommitId }[]): Promise<(Provenance | undefined)[]> {
    const result: (Provenance | undefined)[] = [];
    for (const batch of splitIntoBatches(commits))
      result.push(
        ...(await Promise.all(
          batch.map(({ id }) => this.cache.get(id) ?? this.tableStore.get<Provenance>(KEY_PREFIX + id)),
        )),
      );
    return result;
  }

  async prune(): Promise<void> {
    const records: { id: CommitId; at: number }[] = [];
    for await (const [id, { at }] of this.tableStore.store.scan<{ at: number }>(KEY_PREFIX))
      records.push({ id, at });
    for (const [index, { id, at }] of records.sort((a, b) => b.at - a.at).entries())
      if (index >= MAX_KNOWN_COMMITS || this.clock.now() - at > RETENTION_MS)
        this.tableStore.write(KEY_PREFIX + id, undefined);
  }
}
