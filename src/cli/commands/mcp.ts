import type { Command } from 'commander';
import { UserError } from '../../core/errors.ts';
import { formatExamples } from '../options.ts';
import { resolveMount, findUnmountedRepo } from '../resolve-paths.ts';

export function registerCommand(program: Command): void {
  program
    .command('mcp')
    .summary("serve Hive's tools to an agent")
    .description(
      'Serve MCP on standard input and output. Agents run this once "hive setup" has configured them.',
    )
    .addHelpText('after', formatExamples('hive mcp -C ~/hive/app'))
    .action(async (_options: object, command: Command) => {
      const { serveMcp } = await import('../../agents/mcp/server.ts');
      serveMcp(() => requireCurrentMount(command));
    });
}

/**
 * MCP settings are committed with the repo. In an unmounted clone, falling back to another mount would edit
 * the wrong project.
 */
function requireCurrentMount(command: Command): string {
  const repo = findUnmountedRepo(command);
  if (repo) throw new UserError(`${repo} is not mounted, so Hive's tools do not apply. Use your own.`);
  return resolveMount(command);
}
