import { libc } from '../fs/kernel/libc.ts';
import type { OpenRepo } from '../git/open-repo.ts';
import type { SyncServices } from '../sync/engine/services.ts';
import type { GuardClient } from './guard-client.ts';

const HEAD_POLL_INTERVAL_MS = 2000;
const SETTINGS_RELOAD_INTERVAL_MS = 30_000;
const MEMORY_TRIM_INTERVAL_MS = 15_000;
const PROCESS_PRUNE_INTERVAL_MS = 60_000;
const PRUNE_INTERVAL_MS = 60 * 60 * 1000;

export async function reloadAliases(repository: OpenRepo, guardClient: GuardClient): Promise<void> {
  await guardClient.callers.setAliases(await repository.readAliases());
}

/** Schedules periodic tasks: polling for changes that emit no event, and bounding memory use and store size. */
export function startMaintenance(sync: SyncServices, repository: OpenRepo, guardClient: GuardClient): void {
  const schedulePeriodic = (
    intervalMs: number,
    task: () => Promise<void>,
    initialDelayMs = intervalMs,
  ): void => {
    setTimeout(
      () =>
        void task()
          .catch(sync.onError)
          .finally(() => schedulePeriodic(intervalMs, task)),
      initialDelayMs,
    ).unref();
  };

  // A linked worktree's branch ref is outside the watched directories.
  schedulePeriodic(HEAD_POLL_INTERVAL_MS, async () => {
    if (
      repository.gitDir === repository.commonDir ||
      (await repository.repo.getHeadState()).head === sync.repoState.head
    )
      return;
    sync.repoState.markChanged();
  });

  schedulePeriodic(SETTINGS_RELOAD_INTERVAL_MS, async () => {
    await Promise.all([sync.files.refreshIgnoreRules(), reloadAliases(repository, guardClient)]);
  });

  schedulePeriodic(MEMORY_TRIM_INTERVAL_MS, async () => {
    // A `git gc` in the mount looks up thousands of objects.
    await guardClient.filesystem.dropIdleObjects();
    sync.contents.evictExpired();
    // malloc releases only the top of its heap automatically, so each burst would permanently increase the RSS.
    libc.mallocTrim(0);
  });

  schedulePeriodic(PROCESS_PRUNE_INTERVAL_MS, () => guardClient.callers.pruneExitedProcesses());

  const pruneStores = async (): Promise<void> => {
    const { contents, ledger, provenance, purger } = sync;
    await provenance.prune();
    await contents.blobs.prune(purger.listBlobsInUse());
    await ledger.log.prune();
    await repository.runMaintenance();
  };
  schedulePeriodic(PRUNE_INTERVAL_MS, pruneStores, PRUNE_INTERVAL_MS / 60);
}
