import {
  decodeTree,
  encodeTree,
  type TreeEntry,
  TREE_MODE,
  type TreeListing,
  isSameEntry,
} from '../core/git-tree.ts';
import { getBaseName, getParentPath, type Path } from '../core/path.ts';
import { ObjectReader } from './object-reader.ts';
import type { CommitId } from './repo.ts';
import { storeTrees } from './store-trees.ts';
import { getEmptyTreeId, computeObjectId, type Worktree } from './worktree.ts';

/** The new entry for each path. Null removes a file or submodule, and has no effect on a directory. */
export type TreeEdits = ReadonlyMap<Path, TreeEntry | null>;

export async function withTree<T>(
  worktree: Worktree,
  commit: CommitId | null,
  callback: (tree: Tree) => Promise<T>,
): Promise<T> {
  const objects = new ObjectReader(worktree.git);
  try {
    return await callback(new Tree(worktree, objects, commit));
  } finally {
    objects.close();
  }
}

/**
 * A commit's tree. Only subtrees along the requested paths are read or rewritten, so the cost is independent
 * of the repo's size.
 */
export class Tree {
  readonly #worktree: Worktree;
  readonly #objects: ObjectReader;
  readonly #commit: CommitId | null;
  readonly #listings = new Map<Path, Promise<TreeListing>>();

  constructor(worktree: Worktree, objects: ObjectReader, commit: CommitId | null) {
    this.#worktree = worktree;
    this.#objects = objects;
    this.#commit = commit;
  }

  /** Returns the file or submodule entry at each path, or null. */
  async getEntries(paths: readonly Path[]): Promise<Map<Path, TreeEntry | null>> {
    const directories = [...new Set(paths.map(getParentPath))];
    const listings = new Map(
      await Promise.all(
        directories.map(async (directory) => [directory, await this.#getListing(directory)] as const),
      ),
    );
    const entries = new Map<Path, TreeEntry | null>();
    for (const path of paths) {
      const entry = listings.get(getParentPath(path))!.get(getBaseName(path));
      entries.set(path, entry && entry.mode !== TREE_MODE ? entry : null);
    }
    return entries;
  }

  /** Writes this tree with `edits` applied and returns its id, or null if the tree is unchanged. */
  async write(edits: TreeEdits): Promise<string | null> {
    const current = await this.getEntries([...edits.keys()]);
    const changes = [...edits].filter(([path, entry]) => !isSameEntry(entry, current.get(path)));
    if (changes.length === 0) return null;
    const trees: Buffer[] = [];
    const root = await this.#rewrite('', changes, trees);
    await storeTrees(this.#worktree, trees);
    return root?.id ?? getEmptyTreeId(this.#worktree);
  }

  async #rewrite(
    directory: Path,
    edits: [Path, TreeEntry | null][],
    trees: Buffer[],
  ): Promise<TreeEntry | null> {
    const listing = new Map(await this.#getListing(directory));
    const start = directory === '' ? 0 : directory.length + 1;
    const editsByChild = new Map<Path, [Path, TreeEntry | null][]>();
    for (const [path, entry] of edits) {
      const slash = path.indexOf('/', start);
      if (slash !== -1) {
        const child = path.slice(0, slash);
        if (!editsByChild.has(child)) editsByChild.set(child, []);
        editsByChild.get(child)!.push([path, entry]);
      } else if (entry) listing.set(getBaseName(path), entry);
      else listing.delete(getBaseName(path));
    }
    for (const [child, childEdits] of editsByChild) {
      const entry = await this.#rewrite(child, childEdits, trees);
      const name = getBaseName(child);
      const becameFile = listing.get(name)?.mode !== TREE_MODE && childEdits.every(([, added]) => !added);
      if (becameFile) continue;
      if (entry) listing.set(name, entry);
      else listing.delete(name);
    }
    const bytes = encodeTree(listing);
    trees.push(bytes);
    return listing.size > 0 ? { mode: TREE_MODE, id: computeObjectId(this.#worktree, 'tree', bytes) } : null;
  }

  #getListing(directory: Path): Promise<TreeListing> {
    if (!this.#listings.has(directory)) this.#listings.set(directory, this.#readListing(directory));
    return this.#listings.get(directory)!;
  }

  async #readListing(directory: Path): Promise<TreeListing> {
    const entry =
      directory === ''
        ? null
        : (await this.#getListing(getParentPath(directory))).get(getBaseName(directory));
    const name = directory === '' ? this.#commit : entry?.mode === TREE_MODE && entry.id;
    if (!name) return new Map();
    const { treeCache } = this.#worktree;
    const cached = treeCache.get(name);
    if (cached) return cached;
    const { id, bytes } = await this.#objects.read(`${name}^{tree}`);
    const listing = new Map(decodeTree(bytes, id.length / 2));
    treeCache.set(name, listing);
    return listing;
  }
}
