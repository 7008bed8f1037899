import type { Command } from 'commander';
import { validateEventId } from '../event-id.ts';
import { formatExamples, trimArgument } from '../options.ts';
import { printLines } from '../output.ts';
import { resolveMount } from '../resolve-paths.ts';
import { callWithProgress } from '../progress.ts';
import { formatList } from '../format.ts';

export function registerCommand(program: Command): void {
  program
    .command('undo')
    .description("revert a change, keeping others' later work")
    .argument('[id]', 'an entry from "hive log" (default: the last change)', trimArgument)
    .option('--actor <name>', 'whose last change (default: yours)', trimArgument)
    .addHelpText('after', formatExamples('hive undo', 'hive undo --actor claude-1', 'hive undo c6c39fee1a'))
    .action(async (id: string | undefined, { actor }: { actor?: string }, command: Command) => {
      const result = await callWithProgress(
        resolveMount(command),
        'undo',
        { actor, id: validateEventId(command, id) },
        'Undoing',
      );
      const { undone, paths } = result;
      printLines(
        `Undid ${undone.actor}'s ${undone.kind} ${undone.id}${paths.length > 0 ? ` in ${formatList(paths)}` : ''}.`,
        `To restore it, run "hive undo ${result.id}".`,
      );
    });
}
