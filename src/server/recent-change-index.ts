import type { Path } from '../core/path.ts';
import { LastWriterSequence } from './last-writer-sequence.ts';
import { PathTable } from './path-table.ts';

const DEFAULT_CAPACITY = 20_000;

/** The sequence number of each path's last change. An evicted entry counts as a change to every path. */
export class RecentChangeIndex {
  readonly #changes = new PathTable<{ path: Path; lastWriter: LastWriterSequence; deleted: boolean }>();
  readonly #evicted: LastWriterSequence;
  readonly #capacity: number;

  constructor(startSeq: number, capacity = DEFAULT_CAPACITY) {
    this.#evicted = new LastWriterSequence(startSeq);
    this.#capacity = capacity;
  }

  record(path: Path, machine: string, seq: number, deleted: boolean): void {
    const lastWriter = this.#changes.get(path)?.lastWriter ?? new LastWriterSequence();
    lastWriter.record(machine, seq);
    this.#changes.set({ path, lastWriter, deleted });
    if (this.#changes.size > this.#capacity) this.#evictOlderHalf();
  }

  /**
   * Returns true if, after `baseSequence`, another machine changed `path` or wrote a file at an ancestor or
   * descendant.
   */
  isStale(path: Path, machine: string, baseSequence: number): boolean {
    if (this.#evicted.getLatestExcluding(machine) > baseSequence) return true;
    const conflictingChange = this.#changes.findOverlapping(
      path,
      (change) =>
        change.lastWriter.getLatestExcluding(machine) > baseSequence &&
        (change.path === path || !change.deleted),
    );
    return conflictingChange !== undefined;
  }

  #evictOlderHalf(): void {
    for (const { path, lastWriter } of this.#changes.values()) {
      if (this.#changes.size <= this.#capacity / 2) return;
      this.#evicted.merge(lastWriter);
      this.#changes.delete(path);
    }
  }
}
