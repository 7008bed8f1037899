import { callDaemon } from '../control/client.ts';
import { isOnPath } from '../control/on-path.ts';
import { getErrorMessage } from '../core/errors.ts';
import { CLIENTS, type Client } from './setup/clients.ts';
import { detectClients, planChanges } from './setup/plan.ts';

interface Check {
  readonly ok: boolean;
  readonly text: string;
}

/** Locks need no setup, so an unconfigured agent does not fail the check. */
export async function runAgentChecks(mount: string): Promise<Check[]> {
  const { mergedSessions } = await callDaemon(mount, 'agentHealth', {});
  return [
    ...detectClients(mount).map((client) => checkClientSetup(mount, client)),
    ...mergedSessions.map((actor) => ({
      ok: false,
      text:
        `${actor} is a server that Codex terminals share, so they count as one actor and can overwrite each other. ` +
        'Start each with "hive run -- codex", or run "hive setup" and approve its hooks in /hooks.',
    })),
  ];
}

function checkClientSetup(mount: string, client: Client): Check {
  const name = Object.keys(CLIENTS).find((key) => CLIENTS[key] === client);
  try {
    if (planChanges(mount, client.edits, 'add').length > 0) {
      return {
        ok: true,
        text: `${client.title} gets locks. "hive setup ${name}" adds context and reasons for refusals.`,
      };
    }
  } catch (error) {
    return { ok: false, text: `${client.title}: ${getErrorMessage(error)}` };
  }
  return isOnPath('hive')
    ? { ok: true, text: `${client.title} is set up.` }
    : { ok: false, text: `${client.title} is set up, but cannot find "hive". Put it on your PATH.` };
}
