import { UserError } from '../../core/errors.ts';
import type { CommitId, CommitInfo } from '../../git/repo.ts';
import type { SyncServices } from '../engine/services.ts';
import { moveHead } from '../remote/move-head.ts';
import { isScanned } from '../state/commit-provenance.ts';
import { buildTaskCommits, createTask, groupTasks } from './squash-tasks.ts';
import { retryUntilGitIdle, synchronize } from './wait.ts';

const MAX_SQUASHED_COMMITS = 5000;

/** Squashes the unpushed run of Hive's commits into one for each task, or into one with `text` as its message. */
export async function squashCommits(
  services: SyncServices,
  text?: string,
): Promise<{ before: number; after: number }> {
  const { repoState, repo, provenance, privacy, branchState } = services;
  const message = text && (await privacy.clearText(text, 'commit message'));
  await synchronize(services);
  const counts = await retryUntilGitIdle(services, async () => {
    const { head } = repoState;
    const run = head ? await listUnpushedRun(services, head) : [];
    if (run.length === 0)
      throw new UserError(
        'There is nothing to squash: the newest commit is pushed, or was not made by Hive.',
      );
    const nonMerges = run.filter(({ parents }) => parents.length < 2);
    const tasks = message ? [createTask(nonMerges, message)] : groupTasks(nonMerges);
    if (tasks.length === run.length && !message) return { before: run.length, after: run.length };
    const commits = await buildTaskCommits(repo, run, tasks);
    const target = commits.at(-1) ?? run[0]!.parents[0] ?? null;
    if ((await repo.diff(target, head)).length > 0)
      throw new Error(`Squashed commit ${target} has a different tree from HEAD ${head}`);
    if (target === null)
      throw new UserError('These commits cancel out, so nothing would be left of the branch.');
    const provenances = await provenance.load(run);
    const origin = provenances.some((known) => known?.origin === 'remote') ? 'remote' : 'local';
    for (const id of commits) provenance.record(id, { origin, isManual: !provenances.every(isScanned) });
    if (!(await moveHead(services, target))) return undefined;
    branchState.status = { kind: 'unreconciled' };
    return { before: nonMerges.length, after: commits.length };
  });
  await synchronize(services);
  return counts;
}

/** Parents first. The run passes through a merge only if both sides are Hive's, back to their merge base. */
async function listUnpushedRun({ repo, ledger }: SyncServices, head: CommitId): Promise<CommitInfo[]> {
  const unpushed = new Map(
    (await repo.listUnpushedCommits(head, MAX_SQUASHED_COMMITS)).map((commit) => [commit.id, commit]),
  );
  // This clone may not have fetched since another machine pushed.
  for await (const { kind, commit } of ledger.log.readNewestFirst())
    if (kind === 'push' && commit) unpushed.delete(commit);
  const run: CommitInfo[] = [];
  const frontier = new Set([head]);
  let completeLength = 0;
  for (const commit of [...unpushed.values()].reverse()) {
    if (!frontier.delete(commit.id) || commit.actors.length === 0) break;
    for (const parent of commit.parents) frontier.add(parent);
    run.push(commit);
    if (frontier.size <= 1) completeLength = run.length;
  }
  return run.slice(0, completeLength).reverse();
}
