import { readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readProcessArguments, listRepoProcesses, type RepoProcess } from './processes.ts';
import { SCRIPT_MARKER } from './run-git.ts';
import type { Worktree } from './worktree.ts';

/** Git libraries cannot be detected by process name, but hold a lock for much less than this. */
const STALE_AFTER_MS = 300;
const MAX_ATTEMPTS = 10;

/**
 * Removes the lock files of Git commands that were running in the mount when the daemon crashed. A lock is
 * stale if it is unchanged for `STALE_AFTER_MS` and no Git process or Hive script is running in the repo.
 */
export async function removeStaleLocks(worktree: Worktree): Promise<void> {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const locks = listLockFiles(worktree).map((file) => ({ file, ctimeMs: getCtimeMs(file) }));
    if (locks.length === 0) return;
    await sleep(STALE_AFTER_MS);
    if ((await Promise.all(listRepoProcesses(worktree).map(mayHoldLocks))).includes(true)) continue;
    for (const { file, ctimeMs } of locks) if (getCtimeMs(file) === ctimeMs) rmSync(file, { force: true });
    return;
  }
}

/**
 * Includes ref locks only for a main worktree: a linked worktree shares its refs with others that may be
 * using them.
 */
function listLockFiles({ gitDir, commonDir }: Worktree): string[] {
  const refs = join(gitDir, 'refs');
  const refNames = gitDir === commonDir ? readdirSync(refs, { recursive: true, encoding: 'utf8' }) : [];
  const files = [
    ...readdirSync(gitDir).map((name) => join(gitDir, name)),
    ...refNames.map((name) => join(refs, name)),
  ];
  return files.filter((file) => file.endsWith('.lock'));
}

function getCtimeMs(file: string): number | undefined {
  return statSync(file, { throwIfNoEntry: false })?.ctimeMs;
}

async function mayHoldLocks(process: RepoProcess): Promise<boolean> {
  return process.program === 'git' || (await readProcessArguments(process)).includes(SCRIPT_MARKER);
}
