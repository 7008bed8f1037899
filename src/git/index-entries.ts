import { isUtf8 } from 'node:buffer';
import type { TreeEntry } from '../core/git-tree.ts';
import { getParentPath, type Path, pathToText } from '../core/path.ts';

/** Git matches every entry against every pathspec, so above this count a full scan is faster. */
export const MAX_PATHSPECS = 64;

export const LIST_ENTRIES = ['ls-files', '-z', '-s', '-v'];

export interface IndexEntry extends TreeEntry {
  readonly path: Path;
  readonly skipsWorktree: boolean;
  readonly isAssumedUnchanged: boolean;
}

/**
 * Returns pathspec arguments that match a superset of `paths`. Node passes only UTF-8 arguments, so a
 * non-UTF-8 path is replaced by its nearest UTF-8 ancestor.
 */
export function buildPathspec(paths: readonly Path[]): string[] {
  if (paths.length > MAX_PATHSPECS) return ['--'];
  const utf8Paths = paths.map((path) => {
    while (!isUtf8(Buffer.from(path, 'latin1'))) path = getParentPath(path);
    return pathToText(path);
  });
  return utf8Paths.includes('') ? ['--'] : ['--', ...utf8Paths];
}

/** Parses the output of `LIST_ENTRIES` lazily, because it can be large. */
export function* parseIndexEntries(listing: string): Generator<IndexEntry> {
  for (const [, tag = '', mode = '', id = '', path = ''] of listing.matchAll(
    /(.) (\d+) (\w+) \d\t([^\0]+)\0/g,
  )) {
    const [skipsWorktree, isAssumedUnchanged] = [tag === 'S' || tag === 's', tag === tag.toLowerCase()];
    yield { path, mode, id, skipsWorktree, isAssumedUnchanged };
  }
}

/** Returns true if `git add` and `git status` ignore worktree changes to `entry`. */
export function hasSkipFlag(entry: IndexEntry): boolean {
  return entry.skipsWorktree || entry.isAssumedUnchanged;
}
