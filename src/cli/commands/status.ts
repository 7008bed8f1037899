import type { Command } from 'commander';
import { callDaemon } from '../../control/client.ts';
import { formatExamples, createJsonOption } from '../options.ts';
import { printJson } from '../output.ts';
import { resolveMount } from '../resolve-paths.ts';
import { printStatus } from '../status-view.ts';

export function registerCommand(program: Command): void {
  program
    .command('status')
    .description("show who holds what, and each machine's Git health")
    .addOption(createJsonOption())
    .addHelpText('after', formatExamples('hive status', 'hive status --json'))
    .action(async ({ json }: { json?: true }, command: Command) => {
      const state = await callDaemon(resolveMount(command), 'state', {});
      if (json) printJson(state);
      else printStatus(state);
    });
}
