import type { Command } from 'commander';
import { formatExamples, parseText } from '../options.ts';
import { printLines } from '../output.ts';
import { resolveMount } from '../resolve-paths.ts';
import { callWithProgress } from '../progress.ts';
import { formatList } from '../format.ts';

/** `hive host` prints the invite inside a `hive join` command, which users often paste whole. */
const PASTED_COMMAND = /^hive\s+join\s+/;

export function registerCommand(program: Command): void {
  program
    .command('join')
    .description("share this mount with a host's team")
    .argument('<invite...>', 'from "hive host" or "hive invite"; spaces and line breaks in it are ignored')
    .addHelpText('after', formatExamples('hive join INVITE'))
    .action(async (inviteParts: string[], _: unknown, command: Command) => {
      const invite = parseText(inviteParts.join(' ')).replace(PASTED_COMMAND, '');
      const mount = resolveMount(command);
      const { address, machines } = await callWithProgress(mount, 'join', { invite }, 'Joining');
      printLines(`Joined ${address}.${machines.length > 0 ? ` Machines: ${formatList(machines)}.` : ''}`);
    });
}
