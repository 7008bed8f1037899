import { getParentPath, type Path } from '../../core/path.ts';
import type { PathEvent } from '../model/path-events.ts';
import { isSave, type PathState } from '../model/path-state.ts';
import { reducePath } from '../model/reduce-path.ts';
import type { TableStore } from './table-store.ts';

const KEY_PREFIX = 'path/';
const EMPTY_STATE: PathState = {};
const NO_PATHS: ReadonlySet<Path> = new Set();

/** Each index maps a key to its paths, so that a cycle visits only the paths that need work. */
const INDEXES = {
  local: ({ local }: PathState) => local?.kind,
  savedBy: ({ local }: PathState) => (isSave(local) ? local.actor : undefined),
  unread: ({ unread }: PathState) => unread?.source,
  remote: ({ remote }: PathState) => remote?.kind,
  synced: ({ synced }: PathState) => synced?.status,
  appliedAuthor: ({ synced }: PathState) =>
    synced?.status === 'applied' ? `${synced.author.machine} ${synced.author.actor}` : undefined,
  /** The actor of the newest pending change, whose commit takes the earlier ones too. */
  pendingActor: ({ pending }: PathState) => pending?.at(-1)?.actor,
  restriction: ({ restriction }: PathState) => restriction?.code,
  baseline({ baseline, local }: PathState) {
    if (!baseline || baseline.replacedBy !== undefined) return baseline && 'replaced';
    return local?.kind === 'baseline' ? 'on-disk' : baseline.mayReturn ? 'may-return' : 'expired';
  },
};

type IndexName = keyof typeof INDEXES;
type IndexKey<Name extends IndexName> = NonNullable<ReturnType<(typeof INDEXES)[Name]>>;
const INDEX_NAMES = Object.keys(INDEXES) as IndexName[];

export type PathListener = (path: Path, event: PathEvent, previous: PathState, next: PathState) => void;

/** Holds every path's state. `dispatch` is the only writer. */
export class PathTable {
  private readonly states = new Map<Path, PathState>();
  private readonly indexes = Object.fromEntries(INDEX_NAMES.map((name) => [name, new Map()])) as Record<
    IndexName,
    Map<string, Set<Path>>
  >;
  private readonly listeners: PathListener[] = [];

  private constructor(private readonly tableStore: TableStore) {}

  static async open(tableStore: TableStore): Promise<PathTable> {
    const table = new PathTable(tableStore);
    for await (const [path, state] of tableStore.store.scan<PathState>(KEY_PREFIX))
      table.setState(path, EMPTY_STATE, state);
    return table;
  }

  get(path: Path): PathState {
    return this.states.get(path) ?? EMPTY_STATE;
  }

  entries(): [Path, PathState][] {
    return [...this.states];
  }

  /** Returns false if the event was out of date and changed nothing. */
  dispatch(path: Path, event: PathEvent): boolean {
    const previous = this.get(path);
    const next = reducePath(previous, event);
    if (next === previous) return false;
    this.setState(path, previous, next);
    const [oldRecord, record] = [toRecord(previous), toRecord(next)];
    if (oldRecord.some(([, value], index) => value !== record[index]![1])) {
      const fields = record.filter(([, value]) => value !== undefined);
      this.tableStore.write(KEY_PREFIX + path, fields.length > 0 ? Object.fromEntries(fields) : undefined);
    }
    for (const listener of this.listeners) listener(path, event, previous, next);
    return true;
  }

  onChange(listener: PathListener): void {
    this.listeners.push(listener);
  }

  /** Returns a live view, in order of insertion. */
  select<Name extends IndexName>(name: Name, key: IndexKey<Name>): ReadonlySet<Path> {
    return this.indexes[name].get(key) ?? NO_PATHS;
  }

  /** Returns the paths under any of `keys`, or under every key if none is given. */
  list<Name extends IndexName>(name: Name, ...keys: IndexKey<Name>[]): Path[] {
    return (keys.length > 0 ? keys : this.listKeys(name)).flatMap((key) => [...this.select(name, key)]);
  }

  listKeys<Name extends IndexName>(name: Name): IndexKey<Name>[] {
    return [...this.indexes[name].keys()] as IndexKey<Name>[];
  }

  /** Returns true if any path is under one of `keys`, or under any key if none is given. */
  has<Name extends IndexName>(name: Name, ...keys: IndexKey<Name>[]): boolean {
    return keys.length > 0 ? keys.some((key) => this.indexes[name].has(key)) : this.indexes[name].size > 0;
  }

  /** Returns the value of `field` at `path`, or at the nearest directory above it. */
  findInherited<Field extends 'unread' | 'restriction'>(field: Field, path: Path): PathState[Field] {
    if (!this.has(field)) return undefined;
    for (let current = path; ; current = getParentPath(current)) {
      const value = this.get(current)[field];
      if (value || current === '') return value;
    }
  }

  /** Returns true if the file has a change that has not been both read and scanned. */
  isUnchecked(path: Path): boolean {
    return this.get(path).local?.kind === 'unscanned' || this.findInherited('unread', path) !== undefined;
  }

  private setState(path: Path, previous: PathState, next: PathState): void {
    if (Object.values(next).some(Boolean)) this.states.set(path, next);
    else this.states.delete(path);
    for (const name of INDEX_NAMES) {
      const [from, to, index] = [INDEXES[name](previous), INDEXES[name](next), this.indexes[name]];
      if (from === to) continue;
      if (from !== undefined && index.get(from)!.delete(path) && index.get(from)!.size === 0)
        index.delete(from);
      if (to !== undefined) index.set(to, (index.get(to) ?? new Set()).add(path));
    }
  }
}

/** The fields that are stored. The next mount derives the rest from the disk and the host. */
function toRecord({ synced, local, pending, restriction, baseline, remote }: PathState): [string, unknown][] {
  const applying = remote?.kind === 'applying' ? remote : undefined;
  return Object.entries({ synced, local, pending, restriction, baseline, remote: applying });
}
