import { type Command, Option } from 'commander';
import { DEFAULT_CLAIM_TTL_MS } from '../../control/defaults.ts';
import { MAX_CLAIM_TTL_MS } from '../../core/limits.ts';
import { formatDuration } from '../../view/format.ts';
import { createDurationParser, formatExamples, parseText } from '../options.ts';
import { printLines } from '../output.ts';
import { resolveMount, resolveRepoPaths } from '../resolve-paths.ts';
import { callWithProgress } from '../progress.ts';
import { formatList } from '../format.ts';

interface Options {
  readonly intent?: string;
  readonly ttl: number;
  readonly wait?: boolean;
}

export function registerCommand(program: Command): void {
  program
    .command('claim')
    .summary('reserve files or directories for a task')
    .description('Reserve files or directories, all together or not at all. Your writes renew the claim.')
    .argument('<path...>', 'files or directories, which need not exist yet')
    .option('--intent <text>', 'what you are doing: others see it, and it titles your commits', parseText)
    .addOption(
      new Option('--ttl <time>', 'how long it lasts without a write')
        .argParser(createDurationParser(MAX_CLAIM_TTL_MS))
        .default(DEFAULT_CLAIM_TTL_MS, formatDuration(DEFAULT_CLAIM_TTL_MS)),
    )
    .option('--wait', 'queue for paths that are held')
    .addHelpText('after', formatExamples('hive claim src/auth --intent "Add login" --ttl 30m'))
    .action(
      async (pathArguments: string[], { intent = '', ttl, wait = false }: Options, command: Command) => {
        const mount = resolveMount(command);
        const paths = resolveRepoPaths(command, mount, pathArguments);
        const args = { paths, intent, ttlMs: ttl, wait };
        const { actor } = await callWithProgress(mount, 'claim', args, `Waiting for ${formatList(paths)}`);
        printLines(`Claimed ${formatList(paths)} as ${actor} for ${formatDuration(ttl)}.`);
      },
    );
}
