import type { Command } from 'commander';
import { formatCommitId } from '../../view/format.ts';
import { formatExamples, createExclusiveOptions } from '../options.ts';
import { printLines } from '../output.ts';
import { resolveMount } from '../resolve-paths.ts';
import { callWithProgress } from '../progress.ts';

export function registerCommand(program: Command): void {
  const command = program
    .command('sync')
    .description('wait until this machine has committed its saves and is up to date');
  createExclusiveOptions({
    mine: "if diverged, keep this machine's history",
    theirs: "if diverged, take the host's history",
  }).forEach((option) => command.addOption(option));
  command
    .addHelpText('after', formatExamples('hive sync', 'hive sync --theirs'))
    .action(async (options: { mine?: true; theirs?: true }) => {
      const mount = resolveMount(command);
      const choose = (['mine', 'theirs'] as const).find((side) => options[side]);
      const { head } = await callWithProgress(mount, 'sync', { choose }, 'Syncing');
      printLines(head === null ? 'Synced, with no commits yet.' : `Synced at ${formatCommitId(head)}.`);
    });
}
