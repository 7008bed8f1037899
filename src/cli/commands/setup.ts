import type { Command } from 'commander';
import type { SetupOptions } from '../../agents/setup/run-setup.ts';
import { formatExamples } from '../options.ts';
import { printLines } from '../output.ts';
import { getBaseDirectory, getDirectoryOption } from '../resolve-paths.ts';

export function registerCommand(program: Command): void {
  program
    .command('setup')
    .summary('configure your coding agents')
    .description(
      "Add Hive's hooks, MCP server and instructions to this repo, for each agent that is installed.",
    )
    .argument('[agents...]', 'only these: claude, gemini, codex, copilot, cursor, windsurf, opencode')
    .option('--dry-run', 'list the changes and make none')
    .option('--remove', 'remove what was added')
    .addHelpText(
      'after',
      formatExamples('hive setup', 'hive setup claude codex --dry-run', 'hive setup --remove'),
    )
    .action(async (names: string[], options: SetupOptions, command: Command) => {
      const { runSetup, findSetupRoot } = await import('../../agents/setup/run-setup.ts');
      const root = findSetupRoot(getBaseDirectory(command), getDirectoryOption(command) !== undefined);
      for await (const line of runSetup(root, names, options)) printLines(line);
    });
}
