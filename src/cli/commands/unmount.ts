import type { Command } from 'commander';
import { findMountLocation } from '../../control/locate.ts';
import { UsageError } from '../../core/errors.ts';
import { formatExamples } from '../options.ts';
import { resolveDirectoryArgument, getDirectoryOption, warnIfRepoUnmounted } from '../resolve-paths.ts';

export function registerCommand(program: Command): void {
  program
    .command('unmount')
    .summary('commit what is pending, and unmount')
    .description(
      "Commit every actor's saves on this machine, release their locks, unmount, and unregister the mount.",
    )
    .argument('[dir]', 'the mount, or its repo')
    .option('--force', 'unmount even while a file is open for writing, or Git is running')
    .addHelpText('after', formatExamples('hive unmount ~/hive/app'))
    .action(
      async (directory: string | undefined, { force = false }: { force?: boolean }, command: Command) => {
        if (directory === '') throw new UsageError('The path is empty. Name the mount, or leave it out.');
        const { unmountRepo } = await import('../mounting/unmount.ts');
        const location = findMountLocation(
          directory === undefined
            ? getDirectoryOption(command)
            : resolveDirectoryArgument(command, directory),
        );
        if (directory === undefined) warnIfRepoUnmounted(command, location.mount);
        await unmountRepo(location, force);
      },
    );
}
