import type { Command } from 'commander';
import { formatCount, formatCommitId } from '../../view/format.ts';
import { UsageError } from '../../core/errors.ts';
import { validateEventId } from '../event-id.ts';
import { formatExamples } from '../options.ts';
import { printLines } from '../output.ts';
import { resolveMount, resolveRepoPath } from '../resolve-paths.ts';
import { callWithProgress } from '../progress.ts';
import { formatList } from '../format.ts';

export function registerCommand(program: Command): void {
  program
    .command('purge')
    .summary("erase a leaked file's versions from Hive's stores")
    .description(
      "Erase a file's versions from Hive's stores on every machine, and list the commits that still hold it.",
    )
    .argument('[path]', 'the file, which need not exist any more')
    .option(
      '--event <id>',
      'erase the text of a note, an intent or a commit\'s subject instead, by its ID in "hive log"',
    )
    .addHelpText(
      'after',
      formatExamples('hive purge config/credentials.json', 'hive purge --event 3f9a1c07be'),
    )
    .action(async (pathArgument: string | undefined, { event }: { event?: string }, command: Command) => {
      if ((pathArgument === undefined) === (event === undefined))
        throw new UsageError('Name either a path, or an event with --event.');
      const mount = resolveMount(command);
      if (pathArgument === undefined) {
        const { events } = await callWithProgress(
          mount,
          'purgeEvent',
          { id: validateEventId(command, event)! },
          'Purging',
        );
        return printLines(
          `Erased that text from ${formatCount(events, 'ledger event')}, on every machine.`,
          'Change the secret. A commit message stays in Git until you reword it, as with "hive squash -m TEXT".',
        );
      }
      const path = resolveRepoPath(command, mount, pathArgument);
      const { versions, commits } = await callWithProgress(mount, 'purge', { path }, 'Purging');
      printLines(`Erased ${formatCount(versions, 'version')} of ${path} from Hive's stores.`);
      if (commits.length === 0) {
        return printLines(
          `No commit holds it.${versions === 0 ? ' If you expected one, check the path.' : ''}`,
        );
      }
      printLines(
        `Git still holds it in ${formatCount(commits.length, 'commit')}: ${formatList(commits.map(formatCommitId))}.`,
        'Change the secret. To drop the file from history too, use a tool such as git-filter-repo.',
      );
    });
}
