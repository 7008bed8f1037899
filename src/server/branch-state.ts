import type { Path } from '../core/path.ts';
import type { Claim, Lock, OverlayEntry } from '../protocol/values.ts';
import { LockTable } from './lock-table.ts';
import { PathTable } from './path-table.ts';
import { RecentChangeIndex } from './recent-change-index.ts';
import type { WriteBehindStore } from './write-behind-store.ts';

const TIP_KEY_PREFIX = 'branch/';

interface BranchTip {
  readonly head: string | null;
  readonly seq: number;
  /** The machines that have joined the branch and not deleted it since. */
  readonly trackingMachines: readonly string[];
}

interface Tables {
  overlay: OverlayEntry[];
  lock: Lock[];
  claim: Claim[];
}

function getTablePrefix(table: keyof Tables, branch: string): string {
  return `${table}/${JSON.stringify(branch)}/`;
}

/** The host's state for one branch. Every mutation is persisted to `store`. */
export class BranchState {
  readonly name: string;
  readonly overlay: PathTable<OverlayEntry>;
  readonly lockTable: LockTable;
  #changes: RecentChangeIndex;
  readonly #store: WriteBehindStore;
  #tip: BranchTip;

  private constructor(store: WriteBehindStore, name: string, tip: BranchTip, tables: Tables) {
    const createPersister = (table: keyof Tables) => (path: Path, entry: unknown) => {
      const key = getTablePrefix(table, name) + path;
      if (entry) store.put(key, entry);
      else store.delete(key);
    };
    this.name = name;
    this.overlay = new PathTable(tables.overlay, createPersister('overlay'));
    this.lockTable = new LockTable(
      new PathTable(tables.lock, createPersister('lock')),
      new PathTable(tables.claim, createPersister('claim')),
    );
    this.#changes = new RecentChangeIndex(tip.seq);
    this.#store = store;
    this.#tip = tip;
  }

  static create(store: WriteBehindStore, name: string): BranchState {
    const tip = { head: null, seq: 0, trackingMachines: [] };
    store.put(TIP_KEY_PREFIX + name, tip);
    return new BranchState(store, name, tip, { overlay: [], lock: [], claim: [] });
  }

  static async loadAll(store: WriteBehindStore): Promise<BranchState[]> {
    const states: BranchState[] = [];
    for await (const [name, tip] of store.scan<BranchTip>(TIP_KEY_PREFIX)) {
      const tables: Tables = { overlay: [], lock: [], claim: [] };
      for (const table of ['overlay', 'lock', 'claim'] as const) {
        for await (const [, entry] of store.scan<never>(getTablePrefix(table, name)))
          tables[table].push(entry);
      }
      tables.overlay.sort((a, b) => a.seq - b.seq);
      states.push(new BranchState(store, name, tip, tables));
    }
    return states;
  }

  get head(): string | null {
    return this.#tip.head;
  }

  get seq(): number {
    return this.#tip.seq;
  }

  /** Returns the reason to reject a change to `path` that `machine` made at `baseSequence`, or undefined. */
  getRejectionReason(path: Path, machine: string, baseSequence: number): 'held' | 'stale' | undefined {
    if (this.lockTable.findOtherMachineHolder(machine, [path])) return 'held';
    return baseSequence > this.seq || this.#changes.isStale(path, machine, baseSequence)
      ? 'stale'
      : undefined;
  }

  /** Frees the change index. As after a restart, any `baseSequence` below the current `seq` is then stale. */
  clearRecentChanges(): void {
    this.#changes = new RecentChangeIndex(this.seq);
  }

  /** Increments `seq` for one event: a batch of saves or a head update from `machine`. */
  advance(machine: string, head: string | null, changes: readonly { path: Path; deleted: boolean }[]): void {
    this.#setTip({ head, seq: this.seq + 1 });
    for (const { path, deleted } of changes) this.#changes.record(path, machine, this.seq, deleted);
  }

  addTrackingMachine(machine: string): void {
    const { trackingMachines } = this.#tip;
    if (!trackingMachines.includes(machine))
      this.#setTip({ trackingMachines: [...trackingMachines, machine] });
  }

  /**
   * Deletes the branch and returns true if it has no tracking machines, overlay entries, locks or claims
   * left.
   */
  removeTrackingMachine(machine: string): boolean {
    if (!this.#tip.trackingMachines.includes(machine)) return false;
    this.#setTip({ trackingMachines: this.#tip.trackingMachines.filter((other) => other !== machine) });
    const { locks, claims } = this.lockTable;
    if (this.#tip.trackingMachines.length + this.overlay.size + locks.size + claims.size > 0) return false;
    this.#store.delete(TIP_KEY_PREFIX + this.name);
    return true;
  }

  #setTip(change: Partial<BranchTip>): void {
    this.#tip = { ...this.#tip, ...change };
    this.#store.put(TIP_KEY_PREFIX + this.name, this.#tip);
  }
}
