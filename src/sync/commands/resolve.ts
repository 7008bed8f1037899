import { UserError } from '../../core/errors.ts';
import type { Path } from '../../core/path.ts';
import { ABSENT_SNAPSHOT, createSnapshot, type Snapshot } from '../../core/snapshot.ts';
import type { FileWrite } from '../../guard/events.ts';
import { mergeWithMarkers } from '../../merge/merge-content.ts';
import type { SyncServices } from '../engine/services.ts';
import { formatPath } from '../model/format.ts';
import { listPrivateObstacles } from '../status/sync-status.ts';
import { commitNow } from './commit.ts';
import { flushPendingSaves } from './wait.ts';
import { writeFiles } from './write-files.ts';

const FOLLOW_TIMEOUT_MS = 20_000;

type Choice = 'mine' | 'theirs' | 'markers';

/** `hive resolve`: ends the newest conflict at `path`, or lets a peer's version replace a private file. Returns the event's id. */
export async function resolvePath(
  services: SyncServices,
  actor: string,
  path: Path,
  choice: Choice,
): Promise<string> {
  const isPrivate = listPrivateObstacles(services).includes(path);
  const conflictId = isPrivate ? await moveToConflictStore(services, actor, path) : undefined;
  if (conflictId && choice === 'theirs') return conflictId;
  const id = await resolveConflict(services, actor, path, choice);
  if (isPrivate && choice === 'mine') await commitNow(services, actor, [path]);
  await flushPendingSaves(services);
  await services.windows.finish(actor);
  return id;
}

/** The file stays restricted, and readable under `.hive/conflicts/`. Returns the conflict's id. */
async function moveToConflictStore(services: SyncServices, actor: string, path: Path): Promise<string> {
  const { contents, conflicts, guardEvents, mainQueue, paths, branchSync, applier, notifier, branchState } =
    services;
  await flushPendingSaves(services);
  await mainQueue.run(async () => {
    const { sequence } = guardEvents;
    const snapshot = await contents.readUnlessTooLarge(path);
    if (!snapshot?.content)
      throw new UserError(
        `${formatPath(path)} is over 100 MiB or is no regular file, so Hive can keep no copy of it. Move it away.`,
      );
    const conflict = {
      path,
      actor,
      snapshot,
      reason: "it was a private file, and another machine's version has taken its place",
    };
    const write: FileWrite = { ...ABSENT_SNAPSHOT, path, actor, committed: false, replaces: 'any' };
    if (!(await conflicts.replaceFile(conflict, write, undefined, sequence)))
      throw new UserError(`${formatPath(path)} is being written. Nothing was changed. Try again.`);
    paths.dispatch(path, { type: 'matches-synced' });
  });
  applier.retryBlocked();
  branchSync.retry();
  await mainQueue.run(() => Promise.resolve());
  await notifier.waitUntil(() => branchState.isCaughtUp || branchState.isStandalone, {
    timeoutMs: FOLLOW_TIMEOUT_MS,
  });
  return conflicts.listAt(path).at(-1)![0];
}

async function resolveConflict(
  services: SyncServices,
  actor: string,
  path: Path,
  choice: Choice,
): Promise<string> {
  const { tables, contents, files, ledger, conflicts } = services;
  const [id, conflict] = conflicts.listAt(path).at(-1) ?? [];
  if (!id || !conflict)
    throw new UserError(`${formatPath(path)} has no conflict. \`hive conflicts\` lists them.`);
  const mine = await contents.load(conflict.version);
  if (mine === undefined && choice !== 'theirs')
    throw new UserError(`The kept save of ${formatPath(path)} was purged. Resolve it with --theirs.`);
  const draft = {
    kind: 'resolve',
    actor,
    text: `resolved the conflict in ${formatPath(path)} with --${choice}`,
  } as const;

  async function edit([current]: Snapshot[]): Promise<Snapshot[]> {
    if (choice === 'mine') return [createSnapshot(mine ?? null)];
    const base = (conflict!.base && (await contents.load(conflict!.base))) || null;
    const bytes = mergeWithMarkers(base, current!.content, mine ?? null, {
      theirs: 'theirs',
      ours: `mine (${conflict!.actor})`,
    });
    if (!bytes)
      throw new UserError(`${formatPath(path)} is not text, so it takes no markers. Use --mine or --theirs.`);
    return [createSnapshot({ mode: current!.content?.mode ?? '100644', bytes })];
  }
  // Undoing a resolution with --theirs restores the save that lost.
  const changes =
    choice === 'theirs'
      ? [{ path, before: conflict.version, after: (await files.read(path)).version }]
      : undefined;
  const event = changes
    ? ledger.append({ ...draft, paths: [path], changes, isLocalOnly: true })
    : await writeFiles(services, draft, [path], edit);
  tables.conflicts.delete(id);
  return event.id;
}
