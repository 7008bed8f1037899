import type { Command } from 'commander';
import { formatExamples } from '../options.ts';
import { ProgressLine } from '../progress.ts';

export function registerCommand(program: Command): void {
  program
    .command('demo')
    .summary('watch three scripted agents share a scratch repo')
    .description(
      'Make a scratch repo and two joined mounts, run three scripted agents in them, and open the TUI. ' +
        'It touches none of your repos or settings, and removes everything when it ends.',
    )
    .addHelpText('after', formatExamples('hive demo'))
    .action(async () => {
      const { runDemo } = await import('../../demo/run.ts');
      await runDemo(new ProgressLine());
    });
}
