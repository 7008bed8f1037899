import { sortDeletesFirst } from '../../core/batches.ts';
import type { Path } from '../../core/path.ts';
import { ABSENT } from '../../core/version.ts';
import type { CommitId } from '../../git/repo.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { isRetired } from '../model/path-state.ts';
import type { Privacy } from '../privacy/privacy.ts';
import { moveHead } from './move-head.ts';
import type { IncomingVersion, WorktreeWriter, WriteOutcome } from './worktree-writer.ts';

const RETRY_MS = 100;

export interface CheckoutOptions {
  /** The files that count as local changes, and are merged with the commit's. */
  readonly unsynced?: ReadonlyMap<Path, IncomingVersion['unsynced']>;
  /** The host's event that the commit includes. Later commits that the disk already has are left alone. */
  readonly seq?: number;
}

interface Dependencies extends SyncContext {
  readonly privacy: Privacy;
  readonly ledger: Ledger;
  readonly writer: WorktreeWriter;
}

/** Moves the files, the index and the branch to `target`. Like Git, it never makes a path tracked over a private file. */
export async function checkoutCommit(
  context: Dependencies,
  target: CommitId,
  options: CheckoutOptions = {},
): Promise<WriteOutcome> {
  const { repoState, notifier, mainQueue } = context;
  const outcome = await repoState
    .withGitMutex(() => applyCommit(context, target, options))
    .finally(() => notifier.clearProgress());
  if (outcome === 'applied') mainQueue.wake();
  else if (!outcome?.obstacles.length) mainQueue.scheduleAfter(RETRY_MS);
  return outcome ?? { obstacles: [] };
}

async function applyCommit(
  context: Dependencies,
  target: CommitId,
  options: CheckoutOptions,
): Promise<WriteOutcome> {
  const { repo, repoState, paths, host, branchState, guard, contents, writer, privacy, notifier } = context;
  const { unsynced = new Map<Path, undefined>(), seq = Infinity } = options;
  const changed = [...new Set([...(await repo.diff(repoState.head, target)), ...unsynced.keys()])];
  const [before, after] = await Promise.all([
    repo.findPathsInCommit(repoState.head, changed),
    repo.findPathsInCommit(target, changed),
  ]);
  const obstacles = await findPrivateObstacles(context, target, before, after);
  if (obstacles.length > 0) return { obstacles };

  /** The file holds a version from the overlay, which is newer than the commit's. */
  const isOverlaid = (path: Path): boolean => {
    const { synced } = paths.get(path);
    const later = host.unfollowed.get(path);
    return (
      !!synced &&
      !isRetired(synced) &&
      (host.overlay.has(path) || (!!later && later.seq > seq && later.version === synced.version))
    );
  };
  const needsWrite = (path: Path): boolean =>
    isOverlaid(path)
      ? !branchState.isCurrent(path) && !unsynced.has(path)
      : before.has(path) || after.has(path) || unsynced.has(path);
  const removedEntries = branchState
    .listOutdatedOverlaps(after)
    .filter((path) => paths.get(path).synced && !host.overlay.has(path));
  const files = sortDeletesFirst(
    [...new Set([...changed.filter(needsWrite), ...removedEntries])],
    (path) => !after.has(path),
  );

  let doneCount = 0;
  for await (const batch of contents.loadCommittedBatches(target, files)) {
    notifier.setProgress('Checking out', doneCount, files.length);
    doneCount += batch.size;
    const [excluded, filters] = await Promise.all([
      repo.findSparseExcluded([...batch.keys()]),
      repo.getRedactingFilters([...batch.keys()]),
    ]);
    for (const [path, { isConfigured }] of filters)
      if (isConfigured) privacy.fingerprints.addFilteredFile(path, batch.get(path)!.version);
    const versions = [...batch].flatMap(([path, snapshot]): IncomingVersion[] => {
      const incoming = {
        path,
        snapshot,
        isSparseExcluded: excluded.includes(path),
        unsynced: unsynced.get(path),
      };
      if (!isOverlaid(path)) return [incoming];
      // A file that lagged behind both HEAD and the overlay would be reverted by `git commit -a`.
      const entry = host.overlay.get(path);
      return entry?.version === snapshot.version ? [{ ...incoming, entry }] : [];
    });
    const failures = (await writer.write(versions)).filter((outcome) => outcome !== 'applied');
    if (failures.length > 0) return { obstacles: failures.flatMap((failure) => failure.obstacles) };
  }
  if (!(await moveHead(context, target))) return { obstacles: [] };
  // In this order, a scan always finds a new file either tracked or synced, and does not take its delete for local.
  await guard.updateTrackedPaths(changed.map((path) => ({ path, tracked: after.has(path) })));
  for (const path of files)
    if (paths.get(path).synced?.status === 'stray') paths.dispatch(path, { type: 'synced-dropped' });
  repoState.trackedCount += after.size - before.size;
  return 'applied';
}

/** Runs before any file is written. `before` and `after` are the changed paths that HEAD and `target` have. */
async function findPrivateObstacles(
  { guard, paths, privacy, contents, writer }: Dependencies,
  target: CommitId,
  before: ReadonlySet<Path>,
  after: ReadonlySet<Path>,
): Promise<Path[]> {
  const files = [...after];
  const added = files.filter((path) => !before.has(path) && !paths.get(path).synced);
  const inTheWay = added.length > 0 ? await guard.listObstacles(added) : [];
  const obstacles = await writer.filterPrivate(inTheWay.filter((path) => !before.has(path)));
  const classifications = await guard.classifyPaths(files);
  for (const [index, path] of files.entries()) {
    const { local, synced, pending } = paths.get(path);
    const descendsFromShared = before.has(path) || (synced ?? pending) !== undefined;
    const isSuspect =
      classifications[index]!.class !== 'shared' ||
      (!descendsFromShared && (local?.kind === 'withheld' || privacy.isPathPrivate(path)));
    if (!isSuspect) continue;
    const version = (await contents.readUnlessTooLarge(path))?.version;
    if (
      version === ABSENT ||
      (version &&
        [synced?.version, (await contents.loadCommitted(target, [path]))[0]!.version].includes(version))
    )
      continue;
    privacy.restrictPath(path, { code: 'private-file' });
    obstacles.push(path);
  }
  return obstacles;
}
