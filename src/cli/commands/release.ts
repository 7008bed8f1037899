import type { Command } from 'commander';
import { formatExamples } from '../options.ts';
import { printLines } from '../output.ts';
import { resolveMount, resolveRepoPaths } from '../resolve-paths.ts';
import { callWithProgress } from '../progress.ts';
import { formatList } from '../format.ts';

export function registerCommand(program: Command): void {
  program
    .command('release')
    .description('commit your saves, and release claims and locks')
    .argument('[path...]', 'which ones (default: all of yours)')
    .option('--force', 'take them from another actor')
    .addHelpText('after', formatExamples('hive release', 'hive release --force src/app.ts'))
    .action(async (pathArguments: string[], { force = false }: { force?: boolean }, command: Command) => {
      const mount = resolveMount(command);
      const paths = resolveRepoPaths(command, mount, pathArguments);
      const { released } = await callWithProgress(mount, 'release', { paths, force }, 'Committing');
      if (released.length > 0) printLines(`Released ${formatList(released)}.`);
      else if (force && paths.length === 0)
        printLines("You hold nothing. To take another actor's paths, name them.");
      else printLines('Nothing to release.');
    });
}
