import { getErrorMessage } from '../core/errors.ts';
import type { TreeEntry } from '../core/git-tree.ts';
import { joinPath, type Path, pathToText } from '../core/path.ts';
import { isSafePath } from '../protocol/safe-path.ts';
import { type PackReader, readPack } from './pack-reader.ts';

const SHA1_CHARS = 40;
/** Bounds the traversal: a small pack can encode exponentially many empty directories. */
const MAX_CHANGED_DIRECTORIES = 200_000;

export interface PackedRefUpdate {
  readonly from: string;
  readonly to: string;
  readonly replace: boolean;
  readonly paths: readonly Path[];
  readonly pack: Uint8Array;
}

/**
 * Resolves to a rejection reason unless `pack` shows that `from..to` changes exactly `paths`; otherwise to
 * null.
 */
export async function verifyPack({
  from,
  to,
  replace,
  paths,
  pack,
}: PackedRefUpdate): Promise<string | null> {
  if (to.length !== SHA1_CHARS) return 'A shared hive needs a repo with SHA-1 commit ids.';
  try {
    const reader = await readPack(pack);
    if (!replace && !(await isDescendant(reader, to, from))) return `${to} does not descend from ${from}.`;
    return await compareTrees(
      reader,
      (await reader.readCommit(from)).tree,
      (await reader.readCommit(to)).tree,
      paths,
    );
  } catch (error) {
    return `The pack cannot be read: ${getErrorMessage(error)}`;
  }
}

async function isDescendant(reader: PackReader, commit: string, ancestor: string): Promise<boolean> {
  const visited = new Set([commit]);
  for (const id of visited) {
    if (id === ancestor) return true;
    if (reader.has(id)) for (const parent of (await reader.readCommit(id)).parent) visited.add(parent);
  }
  return false;
}

async function compareTrees(
  reader: PackReader,
  oldRoot: string,
  newRoot: string,
  paths: readonly Path[],
): Promise<string | null> {
  const unmatchedPaths = new Set(paths);
  const readTree = async (id?: string): Promise<Map<string, TreeEntry>> =>
    id ? reader.readTree(id) : new Map();
  const directories: [Path, string | undefined, string | undefined][] = [['', oldRoot, newRoot]];
  for (const [directory, oldTree, newTree] of directories) {
    const [before, after] = [await readTree(oldTree), await readTree(newTree)];
    for (const name of new Set([...before.keys(), ...after.keys()])) {
      const [oldEntry, newEntry] = [classifyEntry(before.get(name)), classifyEntry(after.get(name))];
      if (oldEntry.tree === newEntry.tree && oldEntry.file === newEntry.file) continue;
      const path = joinPath(directory, name);
      if (!isSafePath(path)) return `${pathToText(path)} is not a safe path.`;
      if (oldEntry.file !== newEntry.file && !unmatchedPaths.delete(path)) {
        return `The commit changes ${pathToText(path)}, which the ref update does not list.`;
      }
      if (oldEntry.tree !== newEntry.tree) directories.push([path, oldEntry.tree, newEntry.tree]);
    }
    if (directories.length > MAX_CHANGED_DIRECTORIES)
      return `The commit changes more than ${MAX_CHANGED_DIRECTORIES} directories.`;
  }
  const [extraPath] = unmatchedPaths;
  return extraPath === undefined
    ? null
    : `The ref update lists ${pathToText(extraPath)}, which the commit does not change.`;
}

/** Git uses only the type and executable bits of a mode, and old repos contain modes such as 100664. */
function classifyEntry(entry: TreeEntry | undefined): { tree?: string; file?: string } {
  if (!entry) return {};
  const mode = parseInt(entry.mode, 8) & 0o170100;
  return mode >> 12 === 0o04 ? { tree: entry.id } : { file: `${mode}:${entry.id}` };
}
