import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Returns the root of the Git worktree that contains `directory`, which must be a canonical absolute path. */
export function findEnclosingRepo(directory: string): string | undefined {
  for (let ancestor = directory; ancestor !== '/'; ancestor = dirname(ancestor))
    if (existsSync(join(ancestor, '.git'))) return ancestor;
  return undefined;
}
