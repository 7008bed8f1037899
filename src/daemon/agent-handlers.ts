import { renderContext } from '../agents/context/render.ts';
import { agentArgs } from '../protocol/agent-ops.ts';
import { AgentHooks } from './agent-hooks.ts';
import { Leases } from './agent-leases.ts';
import type { Handlers, Workspace } from './workspace.ts';

export function createAgentHandlers(workspace: Workspace): Pick<Handlers, keyof typeof agentArgs> {
  const { sync, callers, repository } = workspace;
  const hooks = new AgentHooks(workspace);
  const leases = new Leases(sync);
  return {
    context: ({ full }, { actor }) => ({ text: renderContext(workspace.getState(actor), full) }),
    hook: (hook, request) => hooks.handleHook(hook, request),
    session: ({ id }, { pid }) => callers.joinSession(pid, id, false).then(() => ({})),
    agentHealth: async () => ({ mergedSessions: await callers.listSharedServerActors() }),

    leaseTake: (args, request) => leases.acquireLease(args, request).then(() => ({ actor: request.actor })),
    leaseFeed: async ({ name, output }, { pid }) => ({ stop: await leases.appendOutput(name, output, pid) }),
    leaseEnd: ({ name }, { pid }) => leases.endLease(name, pid).then(() => ({})),
    leaseStop: ({ name, force }, { actor }) => leases.stopLease(name, force, actor).then(() => ({})),
    leaseConsole: ({ name, after }) => leases.consoles.readOutput(name, after),
    leaseCommands: () => repository.readLeaseCommands(),
  };
}
