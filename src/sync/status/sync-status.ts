import type { Path } from '../../core/path.ts';
import type { MachineReport, SyncState } from '../../protocol/values.ts';
import type { RefPublisher } from '../branch/ref-publisher.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { ActorRegistry } from '../locks/actor-registry.ts';
import { formatPrivateObstacles } from '../model/format.ts';
import { isRetired, type PathState } from '../model/path-state.ts';
import type { Reason } from '../model/reasons.ts';
import type { UpstreamSync } from '../upstream/upstream-sync.ts';

const MAX_REPORTED_FILES = 100;
const MAX_REPORTED_ACTORS = 1000;

export interface StatusDependencies extends SyncContext {
  readonly actors: ActorRegistry;
  readonly publisher: RefPublisher;
  readonly upstream: UpstreamSync;
}

/** Returns the private files that keep another machine's version off this disk. */
export function listPrivateObstacles({ paths, branchState: { status } }: SyncContext): Path[] {
  const ofEntries = paths
    .list('remote', 'blocked')
    .flatMap((path) => (paths.get(path).remote as { obstacles: readonly Path[] }).obstacles);
  return [
    ...new Set([
      ...(status.kind === 'stuck' && status.cause === 'private-file' ? status.obstacles : []),
      ...ofEntries,
    ]),
  ];
}

/** Returns true if the host has all that this machine has to give. */
export function isFullySent({ paths, repoState, host, publisher }: StatusDependencies): boolean {
  const hasUnsentSaves = paths.has('local', 'unscanned', 'unsent', 'sent', 'deferred') || paths.has('unread');
  return !hasUnsentSaves && repoState.head === host.head && !publisher.isInFlight;
}

export function getSyncStatus(context: StatusDependencies): { state: SyncState; detail: string | null } {
  const { repoState, host, branchState } = context;
  const { isOnline, isOffline, refusal } = host.connection;
  const { status, blocker } = branchState;
  if (repoState.pause)
    return { state: 'paused', detail: `${repoState.pause}. Hive continues when that is over.` };
  if (!isOnline && !isOffline && !refusal) return { state: 'syncing', detail: 'Connecting to the host.' };
  if (!isOnline)
    return {
      state: 'offline',
      detail: refusal ?? 'The host is away. Locks and commits go on here, and are merged when it is back.',
    };
  if (status.kind === 'stuck')
    return { state: status.cause === 'diverged' ? 'diverged' : 'syncing', detail: status.message };
  const obstacles = listPrivateObstacles(context);
  const detail = obstacles.length > 0 ? formatPrivateObstacles(obstacles) : (blocker?.message ?? null);
  return {
    state: detail === null && branchState.isCaughtUp && isFullySent(context) ? 'synced' : 'syncing',
    detail,
  };
}

/** Returns what this machine tells others about itself. `Egress` removes the versions that are not cleared. */
export function buildMachineReport(context: StatusDependencies): MachineReport {
  const { settings, repoState, upstream, actors, paths } = context;
  const pending = paths.list('pendingActor');
  return {
    name: settings.name,
    user: settings.user,
    root: settings.root,
    branch: repoState.branch,
    head: repoState.head,
    upstream: upstream.status?.name ?? null,
    ahead: upstream.status?.ahead ?? 0,
    behind: upstream.status?.behind ?? 0,
    state: getSyncStatus(context).state,
    actors: actors.list().slice(0, MAX_REPORTED_ACTORS),
    dirtyCount: pending.length,
    dirty: pending
      .slice(0, MAX_REPORTED_FILES)
      .map((path) => ({ path, version: paths.get(path).pending!.at(-1)!.after })),
  };
}

/** Returns the saves that are not committed, on any machine. */
export function listUncommitted({
  paths,
  host,
  names,
  machineId,
}: SyncContext): { path: Path; actor: string }[] {
  const actors = new Map<Path, string>();
  for (const [path, entry] of host.overlay)
    if (entry.machine !== machineId && !isRetired(paths.get(path).synced))
      actors.set(path, names.format(entry));
  for (const index of ['pendingActor', 'savedBy'] as const)
    for (const actor of paths.listKeys(index))
      for (const path of paths.select(index, actor)) actors.set(path, actor);
  return [...actors].map(([path, actor]) => ({ path, actor }));
}

/** Returns each actor that has uncommitted work in this tree, with one of its paths. */
export function listUncommittedActors({
  paths,
  names,
  repoState,
  machineId,
}: SyncContext): { path: Path; actor: string }[] {
  const examples = new Map<string, Path>();
  for (const index of ['savedBy', 'pendingActor'] as const) {
    for (const actor of paths.listKeys(index)) {
      for (const path of paths.select(index, actor)) {
        // During a merge or a rebase, whoever resolves its files does not block finishing it.
        if (repoState.pause !== null && paths.findInherited('unread', path)) continue;
        examples.set(actor, path);
        break;
      }
    }
  }
  for (const key of paths.listKeys('appliedAuthor')) {
    const [path] = paths.select('appliedAuthor', key);
    const { author } = paths.get(path!).synced!;
    if (author.machine !== machineId) examples.set(names.format(author), path!);
  }
  return [...examples].map(([actor, path]) => ({ actor, path }));
}

/** Returns why the file at `path` is withheld. A baseline that Hive did not interrupt is not. */
export function getWithheldReason({ local }: PathState): Reason | undefined {
  if (local?.kind === 'baseline') return local.isInterrupted ? { code: 'interrupted' } : undefined;
  return local?.kind === 'withheld' ? local.reason : undefined;
}
