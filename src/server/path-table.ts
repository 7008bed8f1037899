import { getParentPath, type Path } from '../core/path.ts';

/** A map keyed by path, in order of last update, with indexed lookup of ancestors and descendants. */
export class PathTable<Entry extends { readonly path: Path }> {
  readonly #entries = new Map<Path, Entry>();
  /** For each directory, the direct children that are entries or ancestors of entries. */
  readonly #children = new Map<Path, Set<Path>>();
  readonly #onChange: ((path: Path, entry: Entry | undefined) => void) | undefined;

  constructor(entries: Iterable<Entry> = [], onChange?: (path: Path, entry: Entry | undefined) => void) {
    for (const entry of entries) this.set(entry);
    this.#onChange = onChange;
  }

  get size(): number {
    return this.#entries.size;
  }

  get(path: Path): Entry | undefined {
    return this.#entries.get(path);
  }

  values(): IterableIterator<Entry> {
    return this.#entries.values();
  }

  set(entry: Entry): void {
    this.#entries.delete(entry.path);
    this.#entries.set(entry.path, entry);
    for (let path = entry.path; path !== ''; path = getParentPath(path)) {
      const siblings = this.#children.get(getParentPath(path))?.add(path);
      if (siblings) break;
      this.#children.set(getParentPath(path), new Set([path]));
    }
    this.#onChange?.(entry.path, entry);
  }

  delete(path: Path): void {
    if (!this.#entries.delete(path)) return;
    for (
      let current = path;
      current !== '' && !this.#entries.has(current) && !this.#children.has(current);
      current = getParentPath(current)
    ) {
      const siblings = this.#children.get(getParentPath(current));
      siblings?.delete(current);
      if (siblings?.size === 0) this.#children.delete(getParentPath(current));
    }
    this.#onChange?.(path, undefined);
  }

  /** Returns the deleted entries. */
  deleteWhere(predicate: (entry: Entry) => boolean): Entry[] {
    const deleted = [...this.values()].filter(predicate);
    for (const { path } of deleted) this.delete(path);
    return deleted;
  }

  /** Returns an entry at `path`, an ancestor or a descendant that satisfies `predicate`. */
  findOverlapping(path: Path, predicate: (entry: Entry) => boolean): Entry | undefined {
    const subtree = [path];
    for (let ancestor = path; ancestor !== '';) {
      ancestor = getParentPath(ancestor);
      const entry = this.#entries.get(ancestor);
      if (entry && predicate(entry)) return entry;
    }
    for (const current of subtree) {
      const entry = this.#entries.get(current);
      if (entry && predicate(entry)) return entry;
      for (const child of this.#children.get(current) ?? []) subtree.push(child);
    }
    return undefined;
  }
}
