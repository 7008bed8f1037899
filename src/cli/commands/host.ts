import type { Command } from 'commander';
import { createListenOption, printInvite } from '../hosting.ts';
import { formatExamples } from '../options.ts';
import { resolveMount } from '../resolve-paths.ts';
import { callWithProgress } from '../progress.ts';

export function registerCommand(program: Command): void {
  program
    .command('host')
    .description('open this mount to other machines, and print an invite')
    .addOption(createListenOption())
    .addHelpText('after', formatExamples('hive host', 'hive host --listen 192.168.1.20:9000'))
    .action(async ({ listen }: { listen?: string }, command: Command) => {
      printInvite(await callWithProgress(resolveMount(command), 'host', { listen }, 'Opening the hive'));
    });
}
