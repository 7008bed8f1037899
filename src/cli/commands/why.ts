import type { Command } from 'commander';
import { callDaemon } from '../../control/client.ts';
import { formatExamples, createJsonOption } from '../options.ts';
import { printLines, printJson, printSection } from '../output.ts';
import { resolveMount, resolveRepoPath } from '../resolve-paths.ts';
import { formatEventRow } from '../format.ts';

export function registerCommand(program: Command): void {
  program
    .command('why')
    .description('explain why a write was refused, and what to do next')
    .argument('[path]', 'a file or directory; without it, your latest refusals')
    .addOption(createJsonOption())
    .addHelpText('after', formatExamples('hive why', 'hive why src/app.ts'))
    .action(async (path: string | undefined, { json }: { json?: true }, command: Command) => {
      const mount = resolveMount(command);
      const explanation = await callDaemon(mount, 'why', {
        path: path === undefined ? undefined : resolveRepoPath(command, mount, path),
      });
      if (json) return printJson(explanation);
      printLines(...explanation.lines);
      printSection('Recent events', explanation.events.map(formatEventRow));
    });
}
