import type { Command } from 'commander';
import { callDaemon } from '../../control/client.ts';
import { formatExamples, createJsonOption } from '../options.ts';
import { printLines, printJson } from '../output.ts';
import { resolveMount } from '../resolve-paths.ts';
import { formatAge } from '../format.ts';

export function registerCommand(program: Command): void {
  program
    .command('conflicts')
    .description('list late saves that could not be merged')
    .addOption(createJsonOption())
    .addHelpText('after', formatExamples('hive conflicts'))
    .action(async ({ json }: { json?: true }, command: Command) => {
      const { conflicts } = await callDaemon(resolveMount(command), 'state', {});
      if (json) return printJson(conflicts);
      if (conflicts.length === 0) return printLines('No conflicts.');
      for (const { id, path, actor, at, reason, copy } of conflicts) {
        printLines(
          path,
          `  ${actor}, ${formatAge(at)}: ${reason}`,
          `  ${copy === null ? 'The late save was a delete' : `Kept at ${copy}`}. Compare with "hive diff ${id}".`,
          '',
        );
      }
      printLines(
        'Run "hive resolve PATH" with --mine (the kept save), --theirs (the file as it is) or --markers.',
      );
    });
}
