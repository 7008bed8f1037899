import type { Command } from 'commander';
import { callDaemon } from '../../control/client.ts';
import { formatExamples, createJsonOption } from '../options.ts';
import { printLines, printJson } from '../output.ts';
import { resolveMount } from '../resolve-paths.ts';

export function registerCommand(program: Command): void {
  program
    .command('context')
    .description('show what you need to know about the others: busy files, changes and decisions')
    .option('--full', 'leave nothing out')
    .addOption(createJsonOption())
    .addHelpText('after', formatExamples('hive context'))
    .action(async ({ full, json }: { full?: true; json?: true }, command: Command) => {
      const context = await callDaemon(resolveMount(command), 'context', { full: full ?? false });
      if (json) printJson(context);
      else printLines(...context.text.trimEnd().split('\n'));
    });
}
