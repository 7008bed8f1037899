import { setTimeout as sleep } from 'node:timers/promises';
import { InvalidArgumentError, type Command } from 'commander';
import { sanitizeConsoleOutput } from '../../core/console-text.ts';
import { runWithLease } from '../../agents/lease/run-with-lease.ts';
import { callDaemon } from '../../control/client.ts';
import { UsageError } from '../../core/errors.ts';
import { LEASE_NAME, LEASE_NAME_RULE } from '../../protocol/lease.ts';
import { formatExamples, parseName } from '../options.ts';
import { printNotice, printLines } from '../output.ts';
import { resolveDirectoryInMount, resolveMount } from '../resolve-paths.ts';
import { withProgress } from '../progress.ts';

const CONSOLE_POLL_INTERVAL_MS = 100;

export function registerCommand(program: Command): void {
  program
    .command('lease')
    .summary('run a dev server or migration, one holder at a time')
    .description(
      'Run a command that only one actor may run at a time. Everyone in the hive can see its output, except lines with secrets.',
    )
    .usage('<name> [options] -- <command...>')
    .argument('<name>', 'what is being held', parseLeaseName)
    .argument('<command...>', 'the program and its arguments')
    .option('--wait', 'wait for the holder to finish')
    .addHelpText(
      'after',
      formatExamples('hive lease dev -- npm run dev', 'hive lease db --wait -- npm run migrate'),
    )
    .action(runLeaseCommand);
  program
    .command('console')
    .description("watch a lease's output")
    .argument('<name>', 'the lease', parseLeaseName)
    .option('--no-follow', 'print the output so far, and return')
    .addHelpText('after', formatExamples('hive console dev', 'hive console dev --no-follow | tail'))
    .action(followConsole);
  program
    .command('stop')
    .description("end a lease's command")
    .argument('<name>', 'the lease', parseLeaseName)
    .option('--force', 'even if someone else holds it')
    .addHelpText('after', formatExamples('hive stop dev'))
    .action(async (name: string, { force }: { force?: true }, command: Command) => {
      await callDaemon(resolveMount(command), 'leaseStop', { name, force: force ?? false });
      printLines(`Stopped ${name}.`);
    });
}

async function runLeaseCommand(
  name: string,
  [program, ...args]: string[],
  options: { wait?: true },
  command: Command,
): Promise<void> {
  if (!program) throw new UsageError('The command is empty. Name a program after "--".');
  const mount = resolveMount(command);
  const cwd = resolveDirectoryInMount(command, mount);
  const acquisition = runWithLease(mount, {
    name,
    argv: [program, ...args],
    cwd,
    wait: options.wait ?? false,
    attached: true,
  });
  const lease = await withProgress(mount, `Waiting for the lease ${name}`, acquisition);
  for (const signal of ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, lease.signal);
  const { code, stopReason } = await lease.ended;
  if (stopReason !== undefined) printNotice(`hive: ${stopReason}`);
  process.exitCode = code;
}

async function followConsole(name: string, { follow }: { follow: boolean }, command: Command): Promise<void> {
  const mount = resolveMount(command);
  for (let after = 0; ; await sleep(CONSOLE_POLL_INTERVAL_MS)) {
    const { output, next, running } = await callDaemon(mount, 'leaseConsole', { name, after });
    process.stdout.write(sanitizeConsoleOutput(output));
    if (!running) return printNotice(`${name} has ended.`);
    if (!follow) return;
    after = next;
  }
}

function parseLeaseName(value: string): string {
  const name = parseName(value);
  if (LEASE_NAME.test(name)) return name;
  throw new InvalidArgumentError(LEASE_NAME_RULE);
}
