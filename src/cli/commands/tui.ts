import type { Command } from 'commander';
import { formatExamples } from '../options.ts';
import { resolveMount } from '../resolve-paths.ts';

export function registerCommand(program: Command): void {
  program
    .command('tui')
    .summary('monitor and control the hive in the terminal')
    .description(
      'Monitor and control the hive in the terminal. Press ? there for the keys. When piped, it prints one snapshot.',
    )
    .addHelpText('after', formatExamples('hive tui', 'hive tui -C ~/hive/app | less'))
    .action(async (_: unknown, command: Command) => {
      const mount = resolveMount(command);
      const [{ connectToDaemon }, { runTui }] = await Promise.all([
        import('../../view/connect.ts'),
        import('../../tui/run.ts'),
      ]);
      await runTui(await connectToDaemon(mount));
    });
}
