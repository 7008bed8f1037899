import type { Actor } from './identity.ts';
import { isLauncher, type ProcessNode } from './process-tree.ts';

/** The process whose lifetime defines an actor that has no explicit name. */
export interface ActorRoot {
  readonly node: ProcessNode;
  readonly kind: Actor['kind'];
  /** The actor name without its numeric suffix. */
  readonly namePrefix: string;
}

/** Yields the candidate roots for `ancestry` in priority order. The first live one determines the actor. */
export function* listActorRoots(ancestry: readonly ProcessNode[]): Generator<ActorRoot> {
  for (const [index, node] of ancestry.entries()) {
    const { agent } = node.program;
    if (!agent) continue;
    for (const member of getAgentInstanceProcesses(ancestry.slice(index)))
      yield { node: member, kind: 'agent', namePrefix: agent };
  }
  const terminal = ancestry.find((node) => node.stat.hasTerminal);
  if (terminal) {
    for (const node of getSessionProcesses(terminal))
      yield { node, kind: 'terminal', namePrefix: 'terminal' };
  }
  for (const node of getSessionProcesses(ancestry[0]!))
    yield { node, kind: 'program', namePrefix: node.program.name };
}

/**
 * Returns one agent instance's processes, outermost first. An agent started from a shell is a separate
 * instance.
 */
function getAgentInstanceProcesses(ancestry: readonly ProcessNode[]): ProcessNode[] {
  const { agent } = ancestry[0]!.program;
  const members = [];
  for (const node of ancestry) {
    if (node.program.agent === agent) members.unshift(node);
    else if (node.program.agent || node.program.isShell) break;
    if (node.program.isSharedServer) break;
  }
  return members;
}

/** Returns `node` and its ancestors in the same session, outermost first. */
function getSessionProcesses(node: ProcessNode): ProcessNode[] {
  const members = [node];
  for (let ancestor = node.parent; ancestor?.stat.session === node.stat.session; ancestor = ancestor.parent) {
    if (isLauncher(ancestor) && !ancestor.stat.hasTerminal) break;
    members.unshift(ancestor);
  }
  return members;
}
