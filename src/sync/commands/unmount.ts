import { sleep } from '../../core/clock.ts';
import { getErrorMessage, UserError } from '../../core/errors.ts';
import type { Path } from '../../core/path.ts';
import type { CommitSummary } from '../../protocol/control.ts';
import type { SyncServices } from '../engine/services.ts';
import { formatPath } from '../model/format.ts';
import { commitNow } from './commit.ts';
import { flushPendingSaves, waitForPublish } from './wait.ts';

const PUBLISH_TIMEOUT_MS = 5000;
const RUNNING_GIT_TIMEOUT_MS = 5000;
const RETRY_MS = 20;

interface UnmountResult {
  readonly commits: CommitSummary[];
  /** What stays in the repo, uncommitted. */
  readonly left: Path[];
  readonly failure: string | undefined;
}

/** Commits everyone's work, and releases all that this machine holds. */
export async function prepareUnmount(services: SyncServices, force: boolean): Promise<UnmountResult> {
  await flushPendingSaves(services);
  await stopAcceptingWrites(services, force);
  return commitAll(services, force).catch(async (error: unknown) => {
    await services.guard.startServing();
    throw error;
  });
}

async function stopAcceptingWrites({ guard, clock }: SyncServices, force: boolean): Promise<void> {
  for (const deadline = clock.now() + RUNNING_GIT_TIMEOUT_MS; ; await sleep(clock, RETRY_MS)) {
    const isLate = clock.now() >= deadline;
    const git = await guard.beginShutdown(force && isLate);
    if (!git) return;
    if (isLate)
      throw new UserError(`${git.actor} is running \`${git.title}\`. Let it finish, or add --force.`);
  }
}

async function commitAll(services: SyncServices, force: boolean): Promise<UnmountResult> {
  const { guard, paths, baselines, repoState, egress, ledger, committer, settings, upstream } = services;
  const writers = await guard.listOpenWriters();
  if (writers.length > 0 && !force)
    throw new UserError(
      `${writers[0]!.actor} has ${formatPath(writers[0]!.path)} open for writing. Close it first, or add --force.`,
    );
  // Their saves will never come.
  for (const { path, actor } of writers) baselines.markReplaced(path, actor);
  await flushPendingSaves(services);

  const commits: CommitSummary[] = [];
  let failure: string | undefined;
  const massDeleters = committer.listMassDeleters();
  for (const actor of repoState.pause
    ? []
    : paths.listKeys('pendingActor').filter((name) => !massDeleters.includes(name))) {
    try {
      if (paths.has('pendingActor', actor)) commits.push(...(await commitNow(services, actor, [])).commits);
    } catch (error) {
      if (!(error instanceof UserError)) services.onError(error);
      failure ??= getErrorMessage(error);
    }
  }
  await waitForPublish(services, PUBLISH_TIMEOUT_MS);
  if (settings.autoPush) await upstream.runNow({ fetch: false });
  await ledger.send();
  egress.send({ type: 'leave' });
  await egress.waitForRoundTrip();
  const left = [
    ...new Set([
      ...paths.list('pendingActor'),
      ...writers.map(({ path }) => path),
      ...paths.list('local', 'withheld'),
    ]),
  ];
  return { commits, left, failure };
}
