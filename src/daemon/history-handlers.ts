import { UsageError } from '../core/errors.ts';
import { isWithin, type Path, pathToText } from '../core/path.ts';
import { purgeEventText, purgePath } from '../sync/commands/purge.ts';
import { resolvePath } from '../sync/commands/resolve.ts';
import { squashCommits } from '../sync/commands/squash.ts';
import { undoChange } from '../sync/commands/undo.ts';
import { flushPendingSaves, synchronize } from '../sync/commands/wait.ts';
import type { SyncServices } from '../sync/engine/services.ts';
import { listPrivateObstacles } from '../sync/status/sync-status.ts';
import { parseRepoPath } from './repo-path.ts';
import { buildEventView } from './views.ts';
import type { Handlers, Workspace } from './workspace.ts';

/** Creates the handlers for requests that operate on existing history. */
export function createHistoryHandlers({
  sync,
  repository,
}: Workspace): Pick<Handlers, 'sync' | 'squash' | 'undo' | 'resolve' | 'purge' | 'purgeEvent'> {
  const { branchSync, repoState, tables, windows } = sync;
  return {
    async sync({ choose }, { signal }) {
      if (choose) {
        // A recent history rewrite may not have been compared with the host's head yet.
        await synchronize(sync, { signal }).catch(() => undefined);
        branchSync.choose(choose);
      }
      await synchronize(sync, { withUpstream: true, signal }).finally(
        () => choose && (branchSync.choice = undefined),
      );
      return { head: repoState.head };
    },
    squash: ({ message }) => squashCommits(sync, message),
    async undo(target, { actor }) {
      const { event, undone, paths } = await undoChange(sync, actor, target);
      return { id: event.id, undone: buildEventView(sync, undone), paths: paths.map(pathToText) };
    },
    async resolve({ path, choose }, { actor }) {
      // A name that is not UTF-8 can be typed only in the form that Hive prints.
      const candidates = [
        ...listPrivateObstacles(sync),
        ...[...tables.conflicts.values()].map((conflict) => conflict.path),
      ];
      const match = candidates.find((candidate) => pathToText(candidate) === path);
      return { id: await resolvePath(sync, actor, match ?? parseRepoPath(path), choose) };
    },
    purgeEvent: async ({ id }) => ({ events: await purgeEventText(sync, id) }),
    async purge({ path: text }) {
      const path = parseRepoPath(text);
      await flushPendingSaves(sync);
      if (await isDirectory(sync, path)) {
        throw new UsageError(`${text || '.'} is a directory. Purge each leaked file by its own name.`);
      }
      await windows.finishAll();
      const commits = await repository.listCommitsForPath(path);
      return { versions: await purgePath(sync, path, commits), commits };
    },
  };
}

/**
 * Consults tracked paths and the ledger, not the disk, because a leaked file is often already deleted. Returns
 * false if `path` was ever a file.
 */
async function isDirectory({ ledger, repo }: SyncServices, path: Path): Promise<boolean> {
  const matchingFiles = new Set((await repo.listTrackedPaths()).files.filter((file) => isWithin(file, path)));
  for await (const { changes = [] } of ledger.log.readNewestFirst()) {
    for (const change of changes) if (isWithin(change.path, path)) matchingFiles.add(change.path);
  }
  return path === '' || (matchingFiles.size > 0 && !matchingFiles.has(path));
}
