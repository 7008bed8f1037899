import type { Command } from 'commander';
import { runHook } from '../../agents/hooks/run-hook.ts';
import { formatExamples } from '../options.ts';

export function registerCommand(program: Command): void {
  program
    .command('hook')
    .summary("answer an agent's hook")
    .description(
      'Answer the hook event on standard input. Agents run this once "hive setup" has configured them.',
    )
    .argument('[event]', 'the event, for a client that does not send its name')
    .addHelpText('after', formatExamples('hive hook < event.json'))
    .action((_event: string | undefined, _options: object, command: Command) => runHook(command.args));
}
