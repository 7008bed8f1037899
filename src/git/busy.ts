import { existsSync } from 'node:fs';
import { getGitEffect } from './command-effect.ts';
import { Config } from './config.ts';
import { readProcessArguments, listRepoProcesses } from './processes.ts';
import type { Worktree } from './worktree.ts';

export async function isBusy(worktree: Worktree): Promise<boolean> {
  const { git, index } = worktree;
  if (existsSync(`${index.file}.lock`)) return true;
  const externalProcesses = listRepoProcesses(worktree).filter(
    ({ program, session }) => program === 'git' && !git.ownsSession(session),
  );
  if (externalProcesses.length === 0) return false;
  const [config, commands] = await Promise.all([
    Config.read(git),
    Promise.all(externalProcesses.map(readProcessArguments)),
  ]);
  return commands.some((argv) => getGitEffect(argv, config.aliases) !== 'reading');
}
