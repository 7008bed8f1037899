import type { agentArgs } from '../protocol/agent-ops.ts';
import { createHistoryHandlers } from './history-handlers.ts';
import { createViewHandlers } from './view-handlers.ts';
import { createWorkHandlers } from './work-handlers.ts';
import type { Handlers, Workspace } from './workspace.ts';

export function createHandlers(workspace: Workspace): Omit<Handlers, keyof typeof agentArgs | 'unmount'> {
  const { team } = workspace;
  return {
    ...createViewHandlers(workspace),
    ...createWorkHandlers(workspace),
    ...createHistoryHandlers(workspace),
    host: ({ listen }) => team.startHosting(listen),
    invite: async ({ rotate }) => ({ invite: await team.getInvite(rotate) }),
    join: ({ invite }, { signal }) => team.join(invite, signal),
    leave: () => team.leave().then(() => ({})),
  };
}
