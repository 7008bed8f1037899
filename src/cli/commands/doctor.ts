import type { Command } from 'commander';
import { formatExamples, createJsonOption } from '../options.ts';
import { formatColumns, printLines, printJson } from '../output.ts';
import { getBaseDirectory } from '../resolve-paths.ts';

export function registerCommand(program: Command): void {
  program
    .command('doctor')
    .description('check this machine and the agents on it')
    .addOption(createJsonOption())
    .addHelpText('after', formatExamples('hive doctor'))
    .action(async ({ json }: { json?: true }, command: Command) => {
      const { runChecks } = await import('../checks.ts');
      const checks = await runChecks(getBaseDirectory(command));
      if (json) printJson(checks);
      else printLines(...formatColumns(checks.map(({ level, name, detail }) => [level, name, detail])));
      if (checks.some(({ level }) => level === 'fail')) process.exitCode = 1;
    });
}
