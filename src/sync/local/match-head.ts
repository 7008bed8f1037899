import type { Path } from '../../core/path.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { LockClient } from '../locks/lock-client.ts';
import { getDiskVersion, hasUnacknowledgedSave, isRetired, type PathState } from '../model/path-state.ts';

/** Ends the state of files that equal HEAD: a manual commit took them, or they were reverted. */
export async function dropChangesInHead(
  context: SyncContext & { readonly locks: LockClient },
  scope?: readonly Path[],
): Promise<void> {
  const { paths, repo, guard, guardEvents, locks, host, branchState } = context;
  const { sequence } = guardEvents;
  const hasChange = ({ local, pending, synced }: PathState): boolean =>
    !!(local ?? pending) || (!!synced && !isRetired(synced));
  // The commit may have to wait, and the lock may not be released before the host has the save.
  const isBeingSent = (path: Path): boolean =>
    host.isShared &&
    !branchState.isStandalone &&
    locks.own.has(path) &&
    hasUnacknowledgedSave(paths.get(path));
  const candidates = (scope ?? paths.entries().map(([path]) => path)).filter(
    (path) => hasChange(paths.get(path)) && !paths.findInherited('unread', path) && !isBeingSent(path),
  );
  if (candidates.length === 0) return;
  const dirty = new Set(await repo.listDirtyPaths(candidates));
  const classifications = await guard.classifyPaths(candidates);
  // Git also calls a file clean if it is ignored or marked skip-worktree.
  const clean = candidates.filter(
    (path, index) =>
      !dirty.has(path) && !(classifications[index]!.class === 'local' && paths.get(path).synced),
  );
  const marked = new Set(await repo.findSkipWorktreePaths(clean.filter((path) => paths.get(path).local)));
  for (const path of await guard.filterUnchangedSince(
    clean.filter((path) => !marked.has(path)),
    sequence,
  ))
    paths.dispatch(path, { type: 'matches-head', version: getDiskVersion(paths.get(path)) });
}
