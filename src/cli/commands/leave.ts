import type { Command } from 'commander';
import { formatExamples } from '../options.ts';
import { printLines } from '../output.ts';
import { resolveMount } from '../resolve-paths.ts';
import { callWithProgress } from '../progress.ts';

export function registerCommand(program: Command): void {
  program
    .command('leave')
    .description('stop hosting or leave the team, and continue standalone')
    .addHelpText('after', formatExamples('hive leave'))
    .action(async (_: unknown, command: Command) => {
      const mount = resolveMount(command);
      await callWithProgress(mount, 'leave', {}, 'Leaving');
      printLines('This mount now works alone.');
    });
}
