import { getParentPath, type Path } from '../core/path.ts';

/** The tracked files, and the directories that contain any. */
export class TrackedFiles {
  readonly #files = new Set<Path>();
  readonly #childCounts = new Map<Path, number>();

  constructor(files: readonly Path[] = []) {
    for (const path of files) this.set(path, true);
  }

  has(path: Path): boolean {
    return this.#files.has(path);
  }

  hasDescendants(directory: Path): boolean {
    return this.#childCounts.has(directory);
  }

  set(path: Path, tracked: boolean): void {
    if (tracked === this.has(path)) return;
    if (tracked) this.#files.add(path);
    else this.#files.delete(path);
    // A directory counts its direct entries, so its parent changes only when `count` moves between 0 and 1.
    for (let directory = getParentPath(path); directory !== ''; directory = getParentPath(directory)) {
      const count = (this.#childCounts.get(directory) ?? 0) + (tracked ? 1 : -1);
      if (count === 0) this.#childCounts.delete(directory);
      else this.#childCounts.set(directory, count);
      if (count !== (tracked ? 1 : 0)) return;
    }
  }
}
