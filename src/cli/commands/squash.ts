import type { Command } from 'commander';
import { formatCount } from '../../view/format.ts';
import { formatExamples, parseText } from '../options.ts';
import { printLines } from '../output.ts';
import { resolveMount } from '../resolve-paths.ts';
import { callWithProgress } from '../progress.ts';

export function registerCommand(program: Command): void {
  program
    .command('squash')
    .description("squash Hive's unpushed commits into one for each task")
    .option('-m, --message <text>', 'squash them all into one commit with this message', parseText)
    .addHelpText('after', formatExamples('hive squash', 'hive squash -m "Add login"'))
    .action(async ({ message }: { message?: string }, command: Command) => {
      const mount = resolveMount(command);
      const { before, after } = await callWithProgress(mount, 'squash', { message }, 'Squashing');
      const changed = before > after || (before > 0 && message !== undefined);
      printLines(changed ? `Folded ${formatCount(before, 'commit')} into ${after}.` : 'Nothing to fold.');
    });
}
