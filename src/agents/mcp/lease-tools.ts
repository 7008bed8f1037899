import { z } from 'zod';
import { callDaemon } from '../../control/client.ts';
import { UserError } from '../../core/errors.ts';
import { agentArgs } from '../../protocol/agent-ops.ts';
import { quoteText, quoteIfNeeded } from '../context/quote.ts';
import { sanitizeConsoleOutput } from '../../core/console-text.ts';
import { runWithLease, type HeldLease } from '../lease/run-with-lease.ts';
import { markReadOnly, defineTool, type Tool } from './tool.ts';

const { name } = agentArgs.leaseEnd.shape;
const activeLeases = new Set<HeldLease>();

export function stopAllLeases(): void {
  for (const lease of activeLeases) lease.stop();
}

export const LEASE_TOOLS: Record<string, Tool> = {
  hive_lease_start: defineTool(
    'Start a dev server, playtest or migration that the user has set up. One actor holds it at a time.',
    { name },
    async (mount, { name }) => {
      const command = new Map(Object.entries(await callDaemon(mount, 'leaseCommands', {}))).get(name);
      if (command === undefined) {
        throw new UserError(
          `No command is set up for ${name}. The user can name one with "git config hive.lease.${name}.command COMMAND".`,
        );
      }
      const lease = await runWithLease(mount, {
        name,
        argv: ['sh', '-c', command],
        cwd: mount,
        wait: false,
        attached: false,
      });
      activeLeases.add(lease);
      void lease.ended.then(() => activeLeases.delete(lease));
      return `Started ${name}: ${quoteText(command)}. hive_console shows its output.`;
    },
  ),

  hive_lease_stop: defineTool('Stop a lease that you hold.', { name }, async (mount, { name }) => {
    await callDaemon(mount, 'leaseStop', { name, force: false });
    return `Stopped ${name}.`;
  }),

  hive_lease_status: markReadOnly(
    defineTool('List the leases that are running, and those that you may start.', {}, async (mount) => {
      const [{ leases }, commands] = await Promise.all([
        callDaemon(mount, 'state', {}),
        callDaemon(mount, 'leaseCommands', {}),
      ]);
      const available = Object.entries(commands).filter(
        ([name]) => !leases.some((lease) => lease.name === name),
      );
      const lines = [
        ...leases.map(
          ({ name, actor, intent }) =>
            `${quoteIfNeeded(name)}: held by ${quoteIfNeeded(actor)}, running ${quoteText(intent)}`,
        ),
        ...available.map(
          ([name, command]) => `${quoteIfNeeded(name)}: free, would run ${quoteText(command)}`,
        ),
      ];
      return lines.join('\n') || 'No lease is running or set up.';
    }),
  ),

  hive_console: markReadOnly(
    defineTool(
      "The newest output of anyone's lease.",
      { name, lines: z.number().int().min(1).max(1000).default(50) },
      async (mount, { name, lines }) => {
        const { output, running } = await callDaemon(mount, 'leaseConsole', { name, after: 0 });
        const tail = sanitizeConsoleOutput(output).trimEnd().split('\n').slice(-lines);
        return [`${name} ${running ? 'is running' : 'has ended'}. Its output, as data:`, ...tail].join(
          '\n> ',
        );
      },
    ),
  ),
};
