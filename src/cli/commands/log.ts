import type { Command } from 'commander';
import { callDaemon } from '../../control/client.ts';
import { formatExamples, createJsonOption, trimArgument, createIntegerParser } from '../options.ts';
import { formatColumns, printLines, printJson } from '../output.ts';
import { resolveMount, resolveRepoPath } from '../resolve-paths.ts';
import { formatEventRow } from '../format.ts';

interface Options {
  readonly limit: number;
  readonly actor?: string;
  readonly json?: true;
}

export function registerCommand(program: Command): void {
  program
    .command('log')
    .description('list recent saves, commits, refusals and notes, oldest first')
    .argument('[path]', 'only events about this file or directory')
    .option('-n, --limit <count>', 'how many events', createIntegerParser(1, 10_000), 30)
    .option('--actor <name>', "only this actor's events", trimArgument)
    .addOption(createJsonOption())
    .addHelpText('after', formatExamples('hive log', 'hive log --actor claude-1 -n 100 src'))
    .action(async (path: string | undefined, { limit, actor, json }: Options, command: Command) => {
      const mount = resolveMount(command);
      const events = await callDaemon(mount, 'log', {
        limit,
        actor,
        path: path === undefined ? undefined : resolveRepoPath(command, mount, path),
      });
      if (json) printJson(events);
      else if (events.length === 0) printLines('No events.');
      else printLines(...formatColumns(events.map(formatEventRow)));
    });
}
