import { existsSync } from 'node:fs';
import { LRUCache } from 'lru-cache';
import { Inspector } from './inspector.ts';
import { readInvocation } from './invocation.ts';
import { hasSameIdentity, readProcessStat, type ProcessStat } from './process.ts';
import { identifyProgram, type Program } from './program.ts';

export interface ProcessNode {
  readonly stat: ProcessStat;
  readonly program: Program;
  /** The parent when first observed, so the link survives reparenting. */
  readonly parent: ProcessNode | null;
}

const INSPECT_TIMEOUT_MS = 2;

/** Caches callers and their ancestors. An undefined result always means: retry when `wakeupFd` is signaled. */
export class ProcessTree {
  readonly #inspector: Inspector;
  readonly #nodes = new LRUCache<number, ProcessNode>({ max: 2048 });

  constructor(wakeupFd: number) {
    this.#inspector = new Inspector(wakeupFd);
  }

  /** `isBlockedInRequest`: the process is waiting for a reply from the mount. */
  resolveNode(stat: ProcessStat, isBlockedInRequest = false): ProcessNode | undefined {
    const cached = this.#nodes.get(stat.pid);
    const existing = cached?.stat.startTime === stat.startTime ? cached : undefined;
    if (existing && hasSameIdentity(existing.stat, stat)) return existing;

    const realParent = existing ? existing.parent : this.#resolveAncestor(stat.parentPid, stat);
    if (realParent === undefined) return undefined;
    const program = this.#resolveProgram(stat, realParent, isBlockedInRequest);
    if (!program) return undefined;
    const parent = existing ? realParent : this.#resolveLogicalParent(stat, program, realParent);
    if (parent === undefined) return undefined;
    const node = { stat, program, parent };
    this.#nodes.set(stat.pid, node);
    return node;
  }

  /** Retains session leaders, since their orphans may make requests later. */
  pruneExitedProcesses(): void {
    for (const [pid, { stat }] of [...this.#nodes])
      if (stat.session !== pid && !existsSync(`/proc/${pid}`)) this.#nodes.delete(pid);
    this.#inspector.clearCache();
  }

  #resolveAncestor(pid: number, descendant: ProcessStat): ProcessNode | null | undefined {
    const stat = pid > 0 && pid !== descendant.pid ? readProcessStat(pid) : undefined;
    return stat && Number(stat.startTime) <= Number(descendant.startTime) ? this.resolveNode(stat) : null;
  }

  #resolveProgram(
    stat: ProcessStat,
    parent: ProcessNode | null,
    isBlockedInRequest: boolean,
  ): Program | undefined {
    if (stat.isForkWithoutExec && stat.layout === parent?.stat.layout) return parent.program;
    // After an exec its address space is private, and its only thread is blocked on us, so the mmap lock is
    // free.
    const isSafe = isBlockedInRequest && stat.threadCount === 1 && !stat.isForkWithoutExec;
    const invocation = isSafe ? readInvocation(stat.pid) : this.#inspector.inspect(stat, INSPECT_TIMEOUT_MS);
    return invocation && identifyProgram(stat.comm, invocation);
  }

  /** An orphan is assigned to the agent that its environment names, or else to its session leader. */
  #resolveLogicalParent(
    stat: ProcessStat,
    program: Program,
    parent: ProcessNode | null,
  ): ProcessNode | null | undefined {
    const isReparented = stat.session !== stat.pid && stat.session !== parent?.stat.session;
    if (!isReparented && parent && !isLauncher(parent)) return parent;
    const agent = this.#resolveAncestor(program.agentPid ?? 0, stat);
    if (agent === undefined || agent?.program.agent) return agent;
    if (!isReparented) return parent;
    // A session id is not reused as a pid while the session has members.
    const leader = this.#resolveAncestor(stat.session, stat);
    return leader === null ? (this.#nodes.get(stat.session) ?? parent) : leader;
  }
}

export function isLauncher(node: ProcessNode): boolean {
  return node.stat.pid === 1 || node.program.isLauncher;
}

/** Returns `node` and its ancestors, nearest first. */
export function getAncestry(node: ProcessNode): ProcessNode[] {
  const ancestry = [];
  for (let next: ProcessNode | null = node; next; next = next.parent) ancestry.push(next);
  return ancestry;
}
