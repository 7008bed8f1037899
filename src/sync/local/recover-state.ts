import { splitIntoBatches } from '../../core/batches.ts';
import type { Path } from '../../core/path.ts';
import { ABSENT } from '../../core/version.ts';
import type { GitStatus } from '../../git/status.ts';
import type { SyncContext } from '../context/sync-context.ts';
import { getDiskVersion, isSave, type RemoteWrite } from '../model/path-state.ts';
import type { Privacy } from '../privacy/privacy.ts';
import type { BaselineTracker } from './baseline-tracker.ts';
import { listDirtyFile } from './classify-dirty-files.ts';

/** The actor of a change that a crash kept from being recorded. */
export const RECOVERED_ACTOR = 'recovered';

interface Dependencies extends SyncContext {
  readonly privacy: Privacy;
  readonly baselines: BaselineTracker;
}

/**
 * Compares the stored path states with the disk, before the mount accepts a write. Only a file that still has its
 * recorded version counts as a finished save. Any other dirty file is listed, and left uncommitted.
 */
export async function recoverState(
  context: Dependencies,
  status: GitStatus,
  hasCrashed: boolean,
): Promise<void> {
  const { paths, guard, files, privacy, baselines } = context;
  const dirty = new Set(status.dirty);
  await Promise.all([
    privacy.publishPinnedPaths(),
    privacy.fingerprints.indexSecretFiles([...status.ignored, ...dirty]),
  ]);
  for (const path of paths.list('remote', 'applying')) await finishInterruptedWrite(context, path);
  for (const path of paths.list('baseline', 'expired'))
    paths.dispatch(path, { type: 'baseline-updated', update: { backup: undefined, mayBeStaged: false } });

  for (const batch of splitIntoBatches([
    ...new Set([...dirty, ...paths.list('local'), ...paths.list('synced'), ...paths.list('pendingActor')]),
  ])) {
    const classifications = await guard.classifyPaths(batch);
    const stats = await Promise.all(batch.map((path) => files.stat(path)));
    for (const [index, path] of batch.entries()) {
      const [state, pathClass, stat] = [paths.get(path), classifications[index]!.class, stats[index]!];
      const { local } = state;
      const recorded = getDiskVersion(state) ?? (local ? undefined : state.pending?.at(-1)?.after);
      if (recorded && (await context.contents.readUnlessTooLarge(path))?.version === recorded) {
        paths.dispatch(path, { type: 'scan-requested', dueAt: 0 });
        continue;
      }
      const isSameBaseline =
        local?.kind === 'baseline' && local.statFingerprint === (stat?.fingerprint ?? ABSENT);
      // The change may have been made in the mount, and then the backup is all that can undo it.
      if (hasCrashed && !isSameBaseline && pathClass === 'shared')
        baselines.markReplaced(path, RECOVERED_ACTOR);
      if (local?.kind === 'withheld' && (dirty.has(path) || local.reason.code === 'skip-worktree')) continue;
      if (dirty.has(path) && pathClass !== 'local') {
        listDirtyFile(context, path, pathClass, stat, isSameBaseline ? local.isInterrupted : hasCrashed);
      } else if (local || recorded) {
        // Only an observed change removes another machine's save, so that one is applied again.
        if (state.synced?.author.machine !== context.machineId)
          paths.dispatch(path, { type: 'synced-dropped' });
        paths.dispatch(path, { type: 'matches-head', version: null });
      }
    }
  }
}

/** Records a write that reached the disk just before a crash. */
async function finishInterruptedWrite({ paths, contents, clock }: Dependencies, path: Path): Promise<void> {
  const { remote, local } = paths.get(path);
  const { version, author, written } = remote as RemoteWrite;
  if ((await contents.readUnlessTooLarge(path))?.version !== written)
    return void paths.dispatch(path, { type: 'write-failed' });
  const merged = { actor: local?.actor ?? RECOVERED_ACTOR, versions: isSave(local) ? [local.version] : [] };
  paths.dispatch(path, {
    type: 'write-applied',
    version,
    author,
    written,
    merged,
    isInOverlay: false,
    at: clock.now(),
  });
}
