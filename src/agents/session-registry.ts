import { LRUCache } from 'lru-cache';
import { isWithin, type Path } from '../core/path.ts';
import type { Actor } from './identity.ts';
import type { ProcessNode } from './process-tree.ts';
import { isAlive, getProcessKey } from './process.ts';

export interface AgentSession {
  readonly actor: Actor;
  readonly server: ProcessNode;
  /** The paths that the session's edit tool is about to change. */
  expectedEdits: readonly Path[];
}

/**
 * Codex terminals share one server process, the ancestor of all their tools. A shell has its session id in
 * its environment. A patch does not, and is attributed by the paths that the session's hook just locked.
 */
export class SessionRegistry {
  readonly #sessions = new LRUCache<string, AgentSession>({ max: 256 });
  readonly #servers = new Map<string, { readonly server: ProcessNode; hasHooks: boolean }>();

  get(id: string): AgentSession | undefined {
    return this.#sessions.get(id);
  }

  /** The first session uses `serverActor`, which preserves any name that the user set. */
  open(id: string, server: ProcessNode, serverActor: Actor, createActor: () => Actor): AgentSession {
    const isTaken = [...this.#sessions.values()].some(({ actor }) => actor.name === serverActor.name);
    const session = { actor: isTaken ? createActor() : serverActor, server, expectedEdits: [] };
    this.#sessions.set(id, session);
    this.#servers.set(getProcessKey(server.stat), { server, hasHooks: true });
    return session;
  }

  /** Session `id` holds the locks on `paths`, so other sessions' expected edits of them are obsolete. */
  expectEdits(id: string, paths: readonly Path[]): void {
    for (const [sessionId, session] of this.#sessions) {
      session.expectedEdits =
        sessionId === id ? paths : session.expectedEdits.filter((edit) => !paths.includes(edit));
    }
  }

  close(id: string): void {
    this.#sessions.delete(id);
  }

  /** Returns the actor of the session that a descendant of `server` belongs to. */
  findActor(server: ProcessNode, id: string | undefined, path: Path | undefined): Actor | undefined {
    const key = getProcessKey(server.stat);
    if (!this.#servers.has(key)) this.#servers.set(key, { server, hasHooks: false });
    if (id !== undefined && id !== server.program.sessionId) return this.#sessions.get(id)?.actor;
    if (path === undefined) return undefined;
    return [...this.#sessions.values()].find(({ expectedEdits }) =>
      expectedEdits.some((edit) => isWithin(edit, path)),
    )?.actor;
  }

  listServersWithoutHooks(): ProcessNode[] {
    return [...this.#servers.values()].filter(({ hasHooks }) => !hasHooks).map(({ server }) => server);
  }

  reap(): void {
    for (const [key, { server }] of this.#servers) {
      if (isAlive(server.stat)) continue;
      this.#servers.delete(key);
      for (const [id, session] of [...this.#sessions])
        if (getProcessKey(session.server.stat) === key) this.close(id);
    }
  }
}
