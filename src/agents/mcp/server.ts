import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import manifest from '../../../package.json' with { type: 'json' };
import { callDaemon } from '../../control/client.ts';
import { getErrorMessage } from '../../core/errors.ts';
import { findNonEmptyString } from '../hooks/payload.ts';
import { INSTRUCTIONS } from '../setup/instructions.ts';
import { FILE_TOOLS } from './file-tools.ts';
import { stopAllLeases, LEASE_TOOLS } from './lease-tools.ts';
import { TEAM_TOOLS } from './team-tools.ts';

/** `findMount` runs per call, so that the server starts and can report the error when there is no mount. */
export function serveMcp(findMount: () => string): void {
  serveStdio(() => {
    const server = new McpServer({ name: 'hive', version: manifest.version }, { instructions: INSTRUCTIONS });
    for (const [name, tool] of Object.entries({ ...TEAM_TOOLS, ...FILE_TOOLS, ...LEASE_TOOLS })) {
      const { description, input: inputSchema, readOnly: readOnlyHint } = tool;
      server.registerTool(
        name,
        { description, inputSchema, annotations: { readOnlyHint } },
        async (args, { mcpReq }) => {
          const releaseMutex = await acquireCallMutex();
          try {
            const mount = findMount();
            const id = findNonEmptyString(mcpReq._meta?.sessionId, mcpReq._meta?.threadId);
            if (id !== undefined) await callDaemon(mount, 'session', { id });
            const text = await tool.run(mount, args as never, { signal: mcpReq.signal, releaseMutex });
            return { content: [{ type: 'text', text }] };
          } catch (error) {
            return { content: [{ type: 'text', text: getErrorMessage(error) }], isError: true };
          } finally {
            releaseMutex();
          }
        },
      );
    }
    return server;
  });
  // When the client disconnects, stop the leases, which would otherwise keep this process alive.
  process.stdin.on('end', stopAllLeases);
}

let mutexTail = Promise.resolve();

/** Serializes tool calls: Codex sessions share this process, which is bound to one actor at a time. */
function acquireCallMutex(): Promise<() => void> {
  const previous = mutexTail;
  return new Promise((resolveAcquired) => {
    mutexTail = new Promise((releaseMutex) => void previous.then(() => resolveAcquired(releaseMutex)));
  });
}
