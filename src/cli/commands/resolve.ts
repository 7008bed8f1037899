import type { Command } from 'commander';
import { UsageError } from '../../core/errors.ts';
import { formatExamples, createExclusiveOptions } from '../options.ts';
import { printLines } from '../output.ts';
import { resolveMount, resolveRepoPath } from '../resolve-paths.ts';
import { callWithProgress } from '../progress.ts';

const CHOICES = {
  mine: 'take the late save that was kept',
  theirs: 'keep the file as it is',
  markers: 'merge both into the file, with conflict markers where they overlap',
};

type Choice = keyof typeof CHOICES;

export function registerCommand(program: Command): void {
  const command = program
    .command('resolve')
    .description('end a conflict')
    .argument(
      '<path>',
      'a file from "hive conflicts", or a private file that "hive status" says is in the way',
    );
  createExclusiveOptions(CHOICES).forEach((option) => command.addOption(option));
  command
    .addHelpText('after', formatExamples('hive resolve src/app.ts --mine'))
    .action(async (pathArgument: string, options: Partial<Record<Choice, true>>) => {
      const choose = (Object.keys(CHOICES) as Choice[]).find((choice) => options[choice]);
      if (!choose) throw new UsageError('Choose one of --mine, --theirs and --markers.');
      const mount = resolveMount(command);
      const path = resolveRepoPath(command, mount, pathArgument);
      const { id } = await callWithProgress(mount, 'resolve', { path, choose }, 'Resolving');
      printLines(
        choose === 'markers'
          ? `Merged both sides into ${path} (${id}). Where they overlap, edit the conflict markers away to finish.`
          : `Resolved ${path} (${id}).`,
      );
    });
}
