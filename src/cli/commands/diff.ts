import type { Command } from 'commander';
import { escapeUnprintableLines } from '../../core/terminal-text.ts';
import { validateEventId } from '../event-id.ts';
import { formatExamples, trimArgument } from '../options.ts';
import { printNotice, applyStyle } from '../output.ts';
import { resolveMount } from '../resolve-paths.ts';
import { callWithProgress } from '../progress.ts';

export function registerCommand(program: Command): void {
  program
    .command('diff')
    .description('show what an actor has changed, committed or not')
    .argument('[id]', 'one entry from "hive log" or "hive conflicts" instead', trimArgument)
    .option('--actor <name>', 'whose changes (default: yours)', trimArgument)
    .addHelpText('after', formatExamples('hive diff', 'hive diff --actor claude-1'))
    .action(async (id: string | undefined, { actor }: { actor?: string }, command: Command) => {
      const { patch } = await callWithProgress(
        resolveMount(command),
        'diff',
        { actor, id: validateEventId(command, id) },
        'Comparing',
      );
      if (patch === '') return printNotice('No changes.');
      // Escape control characters even when piped, since the pipe may end at a terminal. Preserve CRLF so that the
      // patch applies.
      const output = patch.replace(
        /[^\n]+/g,
        (line) =>
          colorizeDiffLine(escapeUnprintableLines(line.replace(/\r$/, ''))) +
          (line.endsWith('\r') ? '\r' : ''),
      );
      process.stdout.write(output);
    });
}

function colorizeDiffLine(line: string): string {
  if (/^(diff |\+\+\+ |--- )/.test(line)) return applyStyle('bold', line);
  if (line.startsWith('@@')) return applyStyle('cyan', line);
  if (line.startsWith('+')) return applyStyle('green', line);
  return line.startsWith('-') ? applyStyle('red', line) : line;
}
