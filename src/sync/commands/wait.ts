import { sleep } from '../../core/clock.ts';
import { UserError } from '../../core/errors.ts';
import type { SyncServices } from '../engine/services.ts';
import { getSyncStatus, listPrivateObstacles } from '../status/sync-status.ts';

export const GIT_TIMEOUT_MS = 10_000;
const CLOSE_WAIT_MS = 300;
const RETRY_MS = 50;

/** Resolves once every save made so far has been read and scanned. A close may still be on its way. */
export async function flushPendingSaves(services: SyncServices, timeoutMs = GIT_TIMEOUT_MS): Promise<void> {
  const { guard, clock, repoState, scanQueue, mainQueue, notifier, paths } = services;
  await guard.flushPendingEvents();
  if ((await guard.listOpenWriters()).length > 0) {
    await sleep(clock, CLOSE_WAIT_MS);
    await guard.flushPendingEvents();
  }
  repoState.markUnverified();
  scanQueue.flushDelayed();
  mainQueue.wake();
  await mainQueue.run(() => Promise.resolve());
  const isFlushed = (): boolean =>
    !paths.has('unread') && !paths.has('local', 'unscanned') && !paths.has('baseline', 'replaced');
  await notifier.waitUntil(() => repoState.pause !== null || (repoState.isGitIdle && isFlushed()), {
    timeoutMs,
  });
}

/** Runs `task` in the main queue under the Git mutex, and repeats it while it returns undefined. */
export async function retryUntilGitIdle<Result>(
  services: SyncServices,
  task: () => Promise<Result | undefined>,
): Promise<Result> {
  const { clock, mainQueue, repoState } = services;
  for (const deadline = clock.now() + GIT_TIMEOUT_MS; clock.now() < deadline; await sleep(clock, RETRY_MS)) {
    const result = await mainQueue.run(() => repoState.withGitMutex(task));
    mainQueue.wake();
    if (result !== undefined) return result;
  }
  throw new UserError('A Git command is running in this repo. Try again when it has finished.');
}

/** Resolves once the host has this machine's commits, or cannot take them. */
export async function waitForPublish(
  { notifier, branchState, publisher }: SyncServices,
  timeoutMs: number,
): Promise<void> {
  await notifier.waitUntil(() => !branchState.isConverging && !publisher.isInFlight, { timeoutMs });
}

/** Resolves once this machine has committed and caught up, or throws why it cannot. */
export async function synchronize(
  services: SyncServices,
  { withUpstream = false, signal }: { withUpstream?: boolean; signal?: AbortSignal } = {},
): Promise<void> {
  const {
    windows,
    upstream,
    ledger,
    egress,
    committer,
    branchState,
    notifier,
    branchSync,
    applier,
    mainQueue,
  } = services;
  applier.retryBlocked();
  if (listPrivateObstacles(services).length > 0) branchSync.retry();
  await flushPendingSaves(services);
  await windows.finishAll();
  if (withUpstream) await upstream.runNow({ fetch: true });
  await ledger.send();
  await egress.waitForRoundTrip();
  await mainQueue.run(() => Promise.resolve());
  const needsUser = (): boolean =>
    !['synced', 'syncing'].includes(getSyncStatus(services).state) ||
    branchState.blocker?.cause === 'privacy' ||
    listPrivateObstacles(services).length > 0 ||
    committer.failure !== undefined;
  const isDone = (): boolean => getSyncStatus(services).state === 'synced' && windows.isIdle;
  await notifier.waitUntil(() => isDone() || needsUser(), { signal });
  if (!isDone())
    throw new UserError(
      committer.failure ?? getSyncStatus(services).detail ?? 'Stopped before it was in sync.',
    );
}
