import { mkdirSync, mkdtempSync } from 'node:fs';
import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { getErrorCode, UserError } from '../core/errors.ts';
import type { Worktree } from './worktree.ts';

// A Git command that outlived a killed daemon may still be using its directory.
const STALE_AFTER_MS = 60 * 60 * 1000;

function getTempRoot({ gitDir }: Worktree): string {
  return join(gitDir, 'hive', 'tmp');
}

export async function withTempDirectory<T>(
  worktree: Worktree,
  callback: (directory: string) => Promise<T>,
): Promise<T> {
  let directory: string | undefined;
  try {
    mkdirSync(getTempRoot(worktree), { recursive: true, mode: 0o700 });
    directory = mkdtempSync(join(getTempRoot(worktree), 'git-'));
    return await callback(directory);
  } catch (error) {
    if (getErrorCode(error) !== 'ENOSPC' && getErrorCode(error) !== 'EDQUOT') throw error;
    throw new UserError(`No space left on the disk that holds ${worktree.gitDir}. Free some.`);
  } finally {
    if (directory) await rm(directory, { recursive: true, force: true });
  }
}

/** Removes the temporary directories left by a crash. */
export async function removeStaleTempDirectories(worktree: Worktree): Promise<void> {
  const names = await readdir(getTempRoot(worktree)).catch(() => []);
  for (const name of names.filter((name) => name.startsWith('git-'))) {
    const directory = join(getTempRoot(worktree), name);
    const stats = await stat(directory).catch(() => null);
    if (stats && Date.now() - stats.mtimeMs > STALE_AFTER_MS)
      await rm(directory, { recursive: true, force: true });
  }
}
