import type { Path } from '../core/path.ts';
import { listActorRoots } from './actor-root.ts';
import { type Actor, type ProcessId, UNKNOWN_ACTOR } from './identity.ts';
import type { ProcessNode } from './process-tree.ts';
import { isAlive, getProcessKey } from './process.ts';
import { SessionRegistry } from './session-registry.ts';

interface Binding {
  readonly process: ProcessId;
  readonly actor: Actor;
  readonly forced: boolean;
}

/** Tracks the live actors that are bound to a process, and resolves a process to its actor. */
export class ActorRegistry {
  readonly sessions = new SessionRegistry();
  readonly #liveActors = new Map<string, Actor>();
  readonly #bindings = new Map<string, Binding>();
  readonly #nameCounters = new Map<string, number>();

  resolveActor(ancestry: readonly ProcessNode[], path?: Path): Actor {
    for (const node of ancestry) {
      if (node.program.isSharedServer) {
        const id = ancestry.find(({ program }) => program.sessionId)?.program.sessionId;
        const actor = this.sessions.findActor(node, id, path);
        if (actor) return actor;
      }
      const binding = this.#bindings.get(getProcessKey(node.stat));
      if (binding) return binding.actor;
      // Every descendant inherits the variable, so it applies only at the process where its value changes.
      const name = node.program.explicitName;
      if (name !== undefined && name !== node.parent?.program.explicitName) {
        return this.#findByName(name) ?? { name, kind: 'named', process: null };
      }
    }
    for (const { node, kind, namePrefix } of listActorRoots(ancestry)) {
      const key = `${kind} ${getProcessKey(node.stat)}`;
      const actor = this.#liveActors.get(key);
      if (actor) return actor;
      if (isAlive(node.stat))
        return this.add(key, { name: this.allocateName(namePrefix), kind, process: node.stat });
    }
    return UNKNOWN_ACTOR;
  }

  isForced(ancestry: readonly ProcessNode[]): boolean {
    return ancestry.some((node) => this.#bindings.get(getProcessKey(node.stat))?.forced);
  }

  add(key: string, { name, kind, process }: Actor & { process: ProcessId }): Actor {
    const actor = { name, kind, process: { pid: process.pid, startTime: process.startTime } };
    this.#liveActors.set(key, actor);
    return actor;
  }

  /** Removes an actor that ends before its process exits. */
  remove(key: string): Actor | undefined {
    const actor = this.#liveActors.get(key);
    this.#liveActors.delete(key);
    return actor;
  }

  bind(binding: Binding): void {
    this.#bindings.set(getProcessKey(binding.process), binding);
  }

  /** Suffixes are never reused, so a new actor inherits no state from an ended one. */
  allocateName(namePrefix: string): string {
    const count = (this.#nameCounters.get(namePrefix) ?? 0) + 1;
    this.#nameCounters.set(namePrefix, count);
    const name = `${namePrefix}-${count}`;
    return this.#findByName(name) ? this.allocateName(namePrefix) : name;
  }

  /**
   * Removes the entries of exited processes and returns the ended actors, or undefined if nothing exited. An
   * actor ends with the last process that has its name.
   */
  reap(): Actor[] | undefined {
    this.sessions.reap();
    const unbound = [...this.#bindings].filter(([, binding]) => !isAlive(binding.process));
    const exited = [...this.#liveActors].filter(([, actor]) => !isAlive(actor.process!));
    if (unbound.length + exited.length === 0) return undefined;
    for (const [key] of exited) this.#liveActors.delete(key);
    for (const [key] of unbound) this.#bindings.delete(key);
    const ended = new Map(exited.map(([, actor]) => [actor.name, actor]));
    for (const [key, { actor }] of this.#bindings) {
      if (ended.get(actor.name) === actor) this.#bindings.delete(key);
    }
    return [...ended.values()].filter((actor) => !this.#findByName(actor.name));
  }

  #findByName(name: string): Actor | undefined {
    return [...this.#liveActors.values()].find((actor) => actor.name === name);
  }
}
