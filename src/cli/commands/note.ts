import { type Command, Option } from 'commander';
import { callDaemon } from '../../control/client.ts';
import { UsageError } from '../../core/errors.ts';
import { formatExamples, parseName, parseText } from '../options.ts';
import { printLines } from '../output.ts';
import { resolveMount } from '../resolve-paths.ts';

interface Options {
  readonly kind: 'note' | 'question' | 'decision';
  readonly withdraw?: string;
}

export function registerCommand(program: Command): void {
  program
    .command('note')
    .summary('leave a note, question or decision for everyone')
    .description(
      "Add to the shared ledger. Questions and decisions stay in every agent's context until withdrawn.",
    )
    .argument('[text...]', 'what to say')
    .addOption(
      new Option('--kind <kind>', 'what it is').choices(['note', 'question', 'decision']).default('note'),
    )
    .addOption(
      new Option('--withdraw <id>', 'end a question or decision').argParser(parseName).conflicts('kind'),
    )
    .addHelpText(
      'after',
      formatExamples(
        'hive note --kind decision "Dates are stored in UTC"',
        'hive note --withdraw 8fbc7df98b',
      ),
    )
    .action(async (words: string[], { kind, withdraw }: Options, command: Command) => {
      if (withdraw === undefined) {
        const text = parseText(words.join(' '));
        const { id } = await callDaemon(resolveMount(command), 'note', { kind, text });
        return printLines(`Added ${kind} ${id}.`);
      }
      if (words.length > 0)
        throw new UsageError('--withdraw takes only an ID. Add the new text with a second command.');
      await callDaemon(resolveMount(command), 'withdraw', { id: withdraw });
      printLines(`Withdrew ${withdraw}.`);
    });
}
