import { UserError } from '../../core/errors.ts';
import { isWithin, type Path } from '../../core/path.ts';
import type { CommitSummary } from '../../protocol/control.ts';
import type { CommitRequest } from '../commit/commit-paths.ts';
import type { SyncServices } from '../engine/services.ts';
import { formatPath, formatPrivateObstacles } from '../model/format.ts';
import { isHeldBack } from '../model/path-state.ts';
import { listPrivateObstacles } from '../status/sync-status.ts';
import { requireLocks } from './acquire-locks.ts';
import { flushPendingSaves, waitForPublish } from './wait.ts';

const TIMEOUT_MS = 20_000;
const TIMEOUT_PER_FILE_MS = 20;

/**
 * `hive commit`: an actor's work, or the named paths, whoever saved them and even if they are held back.
 * `allowed` are the named paths that no longer hold back a commit.
 */
export async function commitNow(
  services: SyncServices,
  actor: string,
  named: readonly Path[],
  text?: string,
): Promise<{ commits: CommitSummary[]; allowed: Path[] }> {
  const { committer, repoState, paths, privacy, windows, notifier } = services;
  const message = text === undefined ? undefined : await privacy.clearText(text, 'commit message');
  await flushPendingSaves(services);
  if (repoState.pause) throw new UserError(`${repoState.pause}, so Hive commits nothing. Finish that first.`);
  // Whoever confirms a mass delete is seldom the one who made it.
  const [deleter] =
    named.length === 0 && !paths.has('pendingActor', actor) ? committer.listMassDeleters() : [];
  if (deleter) return commitNow(services, deleter, [], text);

  let request: CommitRequest & { allowed: Path[] } = {
    actor,
    paths: paths.list('pendingActor', actor),
    allowed: [],
  };
  let commit: CommitSummary | null;
  committer.reservedActors.add(actor);
  try {
    if (named.length > 0) request = await prepareNamedPaths(services, actor, named);
    commit = await committer.requestCommit({ ...request, message }, TIMEOUT_MS);
  } finally {
    committer.reservedActors.delete(actor);
    if (named.length > 0) windows.scheduleRelease([...request.paths, ...(request.approved ?? [])]);
    services.mainQueue.wake();
  }
  if (named.length === 0) await windows.finish(actor);
  await waitForPublish(services, TIMEOUT_MS);
  await notifier.waitUntil(
    () =>
      windows.releasable.size === 0 ||
      ![...request.paths, ...(request.approved ?? [])].some((path) => windows.releasable.has(path)),
    { timeoutMs: TIMEOUT_MS },
  );
  return { commits: commit ? [commit] : [], allowed: request.allowed };
}

/** A directory stands for the pending changes and the baseline in it, which is scanned first. Only a named file is approved. */
async function prepareNamedPaths(
  services: SyncServices,
  actor: string,
  named: readonly Path[],
): Promise<CommitRequest & { allowed: Path[] }> {
  const { paths, files, guard, commitScanner, privacy, baselines, repoState } = services;
  const blocked = listPrivateObstacles(services).filter((path) => named.includes(path));
  if (blocked.length > 0) throw new UserError(formatPrivateObstacles(blocked));
  const flagged = commitScanner.filterFlagged(named);
  const listWithin = (directories: readonly Path[]): Path[] =>
    [...new Set([...paths.list('pendingActor'), ...paths.list('local', 'baseline')])].filter((path) =>
      directories.some((directory) => isWithin(path, directory)),
    );
  const [namedFiles, directories] = [[] as Path[], [] as Path[]];
  for (const path of named.filter((name) => !flagged.includes(name))) {
    const isFile = (await files.stat(path)) !== null || (await guard.classifyPaths([path]))[0]!.tracked;
    if (!isFile && !paths.get(path).restriction && listWithin([path]).length === 0)
      throw new UserError(`${formatPath(path)} holds nothing to commit. Check the path.`);
    (isFile ? namedFiles : directories).push(path);
  }
  await requireLocks(
    services,
    actor,
    [...new Set([...namedFiles, ...listWithin(directories)])],
    0,
    'Let it finish, then commit.',
  );

  // Nothing is refused from here on. A named file's restriction ends with its commit.
  commitScanner.approve(flagged);
  const allowed = [...flagged];
  for (const path of [...flagged, ...directories]) {
    if ((await privacy.liftRestriction(path)) && !flagged.includes(path)) allowed.push(path);
    if (allowed.includes(path)) paths.dispatch(path, { type: 'changed', change: { actor, source: 'mount' } });
  }
  if (allowed.length > 0) repoState.markChanged();
  const baselineCount = paths.select('local', 'baseline').size;
  baselines.adopt(actor, directories, { includeInterrupted: true });
  await flushPendingSaves(services, TIMEOUT_MS + baselineCount * TIMEOUT_PER_FILE_MS);
  const isScanned = (path: Path): boolean =>
    paths.get(path).pending !== undefined && !isHeldBack(paths.get(path));
  const pending = [
    ...listWithin(directories).filter((path) => paths.get(path).pending),
    ...namedFiles.filter(isScanned),
  ];
  const approved = namedFiles.filter((path) => !isScanned(path));
  return {
    actor,
    paths: [...new Set(pending)].filter((path) => !approved.includes(path)),
    approved,
    allowed,
  };
}
