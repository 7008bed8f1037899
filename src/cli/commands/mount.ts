import { MAX_QUIET_MS } from '../../core/limits.ts';
import type { Command } from 'commander';
import { resolveRealPath } from '../../control/locate.ts';
import { UsageError } from '../../core/errors.ts';
import { formatExamples, createIntegerParser } from '../options.ts';
import { resolveDirectoryArgument } from '../resolve-paths.ts';

const REMOTE_URL_PATTERN = /^(\w+:\/\/|git@[^/]+:)/;

interface Options {
  readonly push?: true;
  readonly commit: boolean;
  readonly quietMs?: number;
  readonly foreground?: true;
}

export function registerCommand(program: Command): void {
  program
    .command('mount')
    .summary('mount a repo, or restore registered mounts')
    .description(
      'Mount REPO at DIR, and register it until "hive unmount". With no arguments, restore every registered mount.',
    )
    .argument('[repo]', 'a Git worktree')
    .argument('[dir]', 'a new or empty directory outside it')
    .option('--push', 'push commits upstream as they are made')
    .option('--no-commit', 'do not commit saves automatically')
    .option(
      '--quiet-ms <ms>',
      "commit an actor's saves after this long without a change",
      createIntegerParser(0, MAX_QUIET_MS),
    )
    .option('--foreground', 'stay attached, and unmount on Ctrl-C')
    .addHelpText('after', formatExamples('hive mount ~/code/app ~/hive/app', 'hive mount'))
    .action(
      async (repo: string | undefined, directory: string | undefined, options: Options, command: Command) => {
        const { mountRepo, mountAllRegistered } = await import('../mounting/mount.ts');
        const { push: autoPush, quietMs, foreground = false } = options;
        const flags = { autoPush, quietMs, autoCommit: options.commit ? undefined : false };
        const hasFlags = foreground || Object.values(flags).some((flag) => flag !== undefined);
        if (repo === undefined && !hasFlags) return mountAllRegistered();
        if (!repo || !directory)
          throw new UsageError('Name both the repo and the directory to mount it at: "hive mount REPO DIR".');
        if (REMOTE_URL_PATTERN.test(repo))
          throw new UsageError(
            `${repo} is not a directory here. Run "git clone" on it, and mount the clone.`,
          );
        const resolveArgument = (path: string): string =>
          resolveRealPath(resolveDirectoryArgument(command, path));
        await mountRepo(
          { repo: resolveArgument(repo), mountPoint: resolveArgument(directory), ...flags },
          foreground,
        );
      },
    );
}
