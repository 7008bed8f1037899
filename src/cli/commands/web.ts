import type { Command } from 'commander';
import { formatExamples, createIntegerParser } from '../options.ts';
import { printNotice, printLines } from '../output.ts';
import { resolveMount } from '../resolve-paths.ts';

export function registerCommand(program: Command): void {
  program
    .command('web')
    .summary('watch the hive in a browser')
    .description('Serve a live, read-only page to this computer only, and print its link.')
    .option(
      '--port <port>',
      'where to listen on 127.0.0.1 (default: any free port)',
      createIntegerParser(0, 65_535),
    )
    .addHelpText('after', formatExamples('hive web', 'hive web --port 4000'))
    .action(async ({ port = 0 }: { port?: number }, command: Command) => {
      const mount = resolveMount(command);
      const { serveMount } = await import('../../web/run.ts');
      printLines(await serveMount(mount, port));
      printNotice('Anyone on this computer who has that link can read the shared files. Ctrl-C stops it.');
    });
}
