import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { getAncestors } from '../core/ancestors.ts';
import type { Path } from '../core/path.ts';
import { PatternList } from '../core/pattern-list.ts';
import { readIfPresentSync } from '../core/read-if-present.ts';
import { Config } from './config.ts';
import { findFilesOnDisk } from './disk.ts';
import type { Worktree } from './worktree.ts';

/** `git sparse-checkout check-rules` would do this, but needs Git 2.41. */
export async function findSparseExcluded(worktree: Worktree, paths: readonly Path[]): Promise<Path[]> {
  const file = join(worktree.gitDir, 'info', 'sparse-checkout');
  // Called for every remote write, where constructing an ENOENT error would be a significant cost.
  const rules = existsSync(file) ? readIfPresentSync(file) : null;
  if (rules === null || paths.length === 0) return [];
  const config = await Config.read(worktree.git);
  if (!config.getBoolean('core.sparseCheckout')) return [];
  const patterns = new PatternList(rules, config.getBoolean('core.ignoreCase'));
  const excluded = paths.filter((path) => {
    let isIncluded = patterns.match(path, false);
    for (const directory of getAncestors(path)) isIncluded ??= patterns.match(directory, true);
    return !isIncluded;
  });
  const existingFiles = await findFilesOnDisk(worktree.root, excluded);
  return excluded.filter((path) => !existingFiles.has(path));
}
