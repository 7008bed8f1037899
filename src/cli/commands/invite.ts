import type { Command } from 'commander';
import { callDaemon } from '../../control/client.ts';
import { formatExamples } from '../options.ts';
import { printLines } from '../output.ts';
import { resolveMount } from '../resolve-paths.ts';

export function registerCommand(program: Command): void {
  program
    .command('invite')
    .description('print the invite, and nothing else')
    .option('--rotate', 'make a new one, so that the old one stops working')
    .addHelpText('after', formatExamples('hive invite', 'hive invite --rotate'))
    .action(async ({ rotate = false }: { rotate?: boolean }, command: Command) => {
      const { invite } = await callDaemon(resolveMount(command), 'invite', { rotate });
      printLines(invite);
    });
}
