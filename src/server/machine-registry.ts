import type { Peer } from '../protocol/messages.ts';
import type { MachineReport } from '../protocol/values.ts';
import { Subscribers } from './subscribers.ts';
import type { WriteBehindStore } from './write-behind-store.ts';

const MACHINE_KEY_PREFIX = 'machine/';
const ROOTS_KEY = 'roots';

export interface MachineRecord {
  /** Null while the machine is paused, or after its eviction. */
  readonly branch: string | null;
  readonly report: MachineReport;
  readonly lastSeenAt: number;
}

/** The known machines, and the root commits of their shared history. */
export class MachineRegistry {
  readonly connected = new Subscribers();
  readonly #store: WriteBehindStore;
  readonly #machines: Map<string, MachineRecord>;
  #roots: Set<string>;

  private constructor(store: WriteBehindStore, machines: Map<string, MachineRecord>, roots: Set<string>) {
    this.#store = store;
    this.#machines = machines;
    this.#roots = roots;
  }

  static async open(store: WriteBehindStore): Promise<MachineRegistry> {
    const machines = new Map<string, MachineRecord>();
    for await (const [id, machine] of store.scan<MachineRecord>(MACHINE_KEY_PREFIX))
      machines.set(id, machine);
    return new MachineRegistry(store, machines, new Set(await store.get<string[]>(ROOTS_KEY)));
  }

  get machines(): ReadonlyMap<string, MachineRecord> {
    return this.#machines;
  }

  /** A known machine is accepted even if its `roots` change, as when the root commit is amended. */
  isRelated(id: string, roots: readonly string[]): boolean {
    if (this.#machines.has(id) || roots.length === 0 || this.#roots.size === 0) return true;
    return roots.some((root) => this.#roots.has(root));
  }

  addRoots(roots: readonly string[], { replace }: { replace: boolean }): void {
    this.#roots = new Set(replace ? roots : [...this.#roots, ...roots]);
    this.#store.put(ROOTS_KEY, [...this.#roots]);
  }

  listPeers(id: string): Peer[] {
    return [...this.#machines].filter(([other]) => other !== id).map((entry) => this.#toPeer(...entry));
  }

  set(id: string, machine: MachineRecord): void {
    this.#machines.set(id, machine);
    this.#store.put(MACHINE_KEY_PREFIX + id, machine);
    this.connected.broadcast({ type: 'peer', peer: this.#toPeer(id, machine) }, id);
  }

  update(id: string, change: Partial<MachineRecord>): void {
    const machine = this.#machines.get(id);
    if (machine) this.set(id, { ...machine, ...change });
  }

  remove(id: string): void {
    this.#machines.delete(id);
    this.#store.delete(MACHINE_KEY_PREFIX + id);
    this.connected.broadcast({ type: 'peer-left', id }, id);
  }

  #toPeer(id: string, { report }: MachineRecord): Peer {
    return { id, connected: this.connected.has(id), report };
  }
}
