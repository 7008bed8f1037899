import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import type { Worktree } from './worktree.ts';

/** `pid (program) state parent group session`. */
const PROC_STAT_PATTERN = /^\d+ \((.*)\) \S+ \d+ \d+ (\d+)/s;

export interface RepoProcess {
  readonly pid: string;
  readonly program: 'git' | 'sh';
  readonly session: number;
}

/**
 * Lists the `git` and `sh` processes whose working directory is `root` or `gitDir`. Git changes to its
 * worktree root at startup, so processes in nested repos are excluded.
 */
export function listRepoProcesses({ root, gitDir }: Worktree): RepoProcess[] {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const [, program, session] =
        (/^\d/.test(pid) && PROC_STAT_PATTERN.exec(readFileSync(`/proc/${pid}/stat`, 'latin1'))) || [];
      if (program !== 'git' && program !== 'sh') return [];
      const isAtRoot = [root, gitDir].includes(readlinkSync(`/proc/${pid}/cwd`));
      return isAtRoot ? { pid, program, session: Number(session) } : [];
    } catch {
      // The process has exited, or belongs to another user.
      return [];
    }
  });
}

/**
 * Returns `[]` if the process has exited. Asynchronous, because the read can block on a process that is
 * blocked on the mount.
 */
export async function readProcessArguments({ pid }: RepoProcess): Promise<string[]> {
  return (await readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '')).split('\0').slice(0, -1);
}
