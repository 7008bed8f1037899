import type { Command } from 'commander';
import { UsageError } from '../../core/errors.ts';
import { createListenOption } from '../hosting.ts';
import { formatExamples } from '../options.ts';
import { resolveDirectoryArgument } from '../resolve-paths.ts';

export function registerCommand(program: Command): void {
  program
    .command('serve')
    .description('run a host with no mount, until stopped')
    .requiredOption('--data <dir>', 'where the host keeps its state')
    .addOption(createListenOption())
    .addHelpText('after', formatExamples('hive serve --data /var/lib/hive --listen 0.0.0.0:8787'))
    .action(async ({ data, listen }: { data: string; listen?: string }, command: Command) => {
      if (data === '') throw new UsageError('The path after --data is empty. Name a directory.');
      const stopped = new Promise((stop) =>
        ['SIGTERM', 'SIGINT'].forEach((signal) => process.once(signal, stop)),
      );
      const { runStandaloneHost } = await import('../standalone-host.ts');
      await runStandaloneHost(resolveDirectoryArgument(command, data), listen, stopped);
    });
}
