import type {
  ActorView,
  ConflictView,
  EventView,
  HiveState,
  LeaseView,
  MachineView,
} from '../protocol/state.ts';

/** A path that `actor` has claimed, has locked, or has saved and unlocked with the change still uncommitted. */
export interface FileActivity {
  readonly kind: 'claim' | 'lock' | 'saved';
  readonly path: string;
  readonly actor: string;
  readonly isYours: boolean;
  readonly waiters: readonly string[];
  readonly since?: number;
  readonly intent?: string;
  readonly expiresAt?: number;
}

export interface ActorSummary extends ActorView {
  readonly isYou: boolean;
  readonly files: readonly FileActivity[];
  readonly waitsFor: string | undefined;
}

/** One row of a pane. `key` is stable across state updates, so that a selection can track the item. */
export type Item = { readonly key: string } & (
  | { readonly type: 'actor'; readonly actor: ActorSummary }
  | { readonly type: 'file'; readonly file: FileActivity }
  | { readonly type: 'machine'; readonly machine: MachineView }
  | { readonly type: 'event' | 'open-note'; readonly event: EventView }
  | { readonly type: 'conflict'; readonly conflict: ConflictView }
  | { readonly type: 'withheld' | 'baseline'; readonly path: string; readonly reason: string }
  | { readonly type: 'problem'; readonly text: string }
  | { readonly type: 'lease'; readonly lease: LeaseView }
);

export const PANE_IDS = ['actors', 'files', 'attention', 'machines', 'board', 'activity'] as const;
export type PaneId = (typeof PANE_IDS)[number];
export type ItemsByPane = Readonly<Record<PaneId, readonly Item[]>>;

const BASELINE_REASON = 'changed before the mount or while ignored, and not auto-committed';

export function buildItems(state: HiveState): ItemsByPane {
  const files = buildFileActivities(state);
  return {
    actors: buildActorSummaries(state, files).map((actor) => ({
      type: 'actor',
      key: `actor:${actor.name}`,
      actor,
    })),
    files: files.map((file) => ({ type: 'file', key: `file:${file.path}`, file })),
    attention: [
      ...state.problems.map((text): Item => ({ type: 'problem', key: `problem:${text}`, text })),
      ...state.conflicts.map((conflict): Item => ({
        type: 'conflict',
        key: `conflict:${conflict.id}`,
        conflict,
      })),
      ...state.withheld.map((file): Item => ({ type: 'withheld', key: `withheld:${file.path}`, ...file })),
      ...state.baseline.map(({ path }): Item => ({
        type: 'baseline',
        key: `baseline:${path}`,
        path,
        reason: BASELINE_REASON,
      })),
    ],
    machines: state.machines.map((machine) => ({ type: 'machine', key: `machine:${machine.name}`, machine })),
    board: [
      ...state.leases.map((lease): Item => ({ type: 'lease', key: `lease:${lease.name}`, lease })),
      ...state.standing
        .toReversed()
        .map((event): Item => ({ type: 'open-note', key: `open-note:${event.id}`, event })),
    ],
    activity: state.activity
      .toReversed()
      .map((event) => ({ type: 'event', key: `event:${event.id}`, event })),
  };
}

export function findItem(items: ItemsByPane, key: string): Item | undefined {
  return PANE_IDS.flatMap((pane) => items[pane].find((item) => item.key === key) ?? [])[0];
}

export function getFileActivities(items: readonly Item[]): FileActivity[] {
  return items.filter((item) => item.type === 'file').map(({ file }) => file);
}

/** Returns the file or directory path that `item` refers to, if any. */
export function getItemPath(item: Item): string | undefined {
  if ('path' in item) return item.path;
  if (item.type === 'file') return item.file.path;
  if (item.type === 'conflict') return item.conflict.path;
  return item.type === 'event' ? item.event.paths[0] : undefined;
}

/** Returns one entry per path: those of `state.you` first, then those with waiters. */
function buildFileActivities(state: HiveState): FileActivity[] {
  const files = new Map<string, FileActivity>();
  for (const { path, actor } of state.uncommitted) {
    files.set(path, { kind: 'saved', path, actor, isYours: actor === state.you, waiters: [] });
  }
  for (const { path, actor, since, waiters } of state.locks) {
    files.set(path, { kind: 'lock', path, actor, isYours: actor === state.you, waiters, since });
  }
  for (const claim of state.claims) {
    const waiters = [...new Set([...claim.waiters, ...(files.get(claim.path)?.waiters ?? [])])];
    files.set(claim.path, { ...claim, kind: 'claim', isYours: claim.actor === state.you, waiters });
  }
  const getSortRank = (file: FileActivity): number =>
    (file.isYours ? 0 : 4) + (file.waiters.length > 0 ? 0 : 2) + (file.kind === 'claim' ? 0 : 1);
  return [...files.values()].sort((a, b) => getSortRank(a) - getSortRank(b) || (a.path < b.path ? -1 : 1));
}

/** Sorted by name, so that row order is stable while agents are active. */
function buildActorSummaries(state: HiveState, files: readonly FileActivity[]): ActorSummary[] {
  const filesByActor = new Map(state.actors.map(({ name }) => [name, [] as FileActivity[]]));
  const awaitedByActor = new Map(
    state.leases.flatMap(({ name, waiters }) => waiters.map((waiter) => [waiter, name])),
  );
  for (const file of files) {
    filesByActor.get(file.actor)?.push(file);
    for (const waiter of file.waiters) awaitedByActor.set(waiter, file.path);
  }
  return state.actors
    .map((actor) => ({
      ...actor,
      isYou: actor.name === state.you,
      files: filesByActor.get(actor.name)!,
      waitsFor: awaitedByActor.get(actor.name),
    }))
    .sort((a, b) => nameCollator.compare(a.name, b.name));
}

const nameCollator = new Intl.Collator('en', { numeric: true });
