import type { Command } from 'commander';
import { formatExamples, parseText } from '../options.ts';
import { printLines } from '../output.ts';
import { resolveMount, resolveRepoPaths } from '../resolve-paths.ts';
import { callWithProgress } from '../progress.ts';
import { formatCommitLine, formatList } from '../format.ts';

export function registerCommand(program: Command): void {
  program
    .command('commit')
    .description('commit your saves now')
    .argument('[path...]', 'only these, even if withheld or changed before the mount')
    .option('-m, --message <text>', 'the commit message', parseText)
    .addHelpText('after', formatExamples('hive commit -m "Add login"', 'hive commit assets/large.png'))
    .action(async (pathArguments: string[], { message }: { message?: string }, command: Command) => {
      const mount = resolveMount(command);
      const paths = resolveRepoPaths(command, mount, pathArguments);
      const { commits, allowed } = await callWithProgress(mount, 'commit', { paths, message }, 'Committing');
      const lines = commits.map(formatCommitLine);
      if (allowed.length > 0)
        lines.push(
          `Allowed ${formatList(allowed)} to leave this machine. Run \`hive sync\` to see it shared.`,
        );
      printLines(...(lines.length === 0 ? ['Nothing to commit.'] : lines));
    });
}
