import { getErrorMessage } from '../../core/errors.ts';
import type { Path } from '../../core/path.ts';
import type { CommitId, Repo } from '../../git/repo.ts';
import { mergeOrRebase } from '../branch/merge-or-rebase.ts';
import type { RewriteTracker } from '../branch/rewrite-tracker.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { LockClient } from '../locks/lock-client.ts';
import { formatPathList } from '../model/format.ts';
import { isHeldBack } from '../model/path-state.ts';
import type { CommitScanner } from '../privacy/commit-scanner.ts';
import type { Egress } from '../privacy/egress.ts';
import type { Privacy } from '../privacy/privacy.ts';
import { checkoutCommit } from '../remote/checkout.ts';
import type { WorktreeWriter } from '../remote/worktree-writer.ts';
import { SerialQueue } from '../runtime/serial-queue.ts';

const FETCH_INTERVAL_MS = 60_000;
const PUSH_DELAY_MS = 500;
const PUSH_RETRY_MS = 15_000;
const INTEGRATE_RETRY_MS = 3000;
const HIVE_ACTOR = 'hive';

interface Dependencies extends SyncContext {
  readonly privacy: Privacy;
  readonly commitScanner: CommitScanner;
  readonly egress: Egress;
  readonly ledger: Ledger;
  readonly locks: LockClient;
  readonly writer: WorktreeWriter;
  readonly rewrites: RewriteTracker;
}

/** Fetches, fast-forwards and pushes. It has its own queue, so that the network holds nothing else up. */
export class UpstreamSync {
  readonly queue: SerialQueue;
  status: Awaited<ReturnType<Repo['getUpstream']>> = null;
  private fetchDueAt = 0;
  private pushDueAt = 0;
  private lastGitState = '';

  constructor(private readonly context: Dependencies) {
    this.queue = new SerialQueue(context.clock, () => this.runCycle(), context.onError);
  }

  /** A user's Git command may have set an upstream or ended a pause, without moving HEAD. */
  scheduleIfGitChanged(): void {
    const { repoState, branchState } = this.context;
    const gitState = `${repoState.head} ${repoState.processedChangeCount}`;
    if (gitState === this.lastGitState || branchState.isConverging) return;
    this.lastGitState = gitState;
    this.queue.scheduleAfter(PUSH_DELAY_MS);
  }

  /** Pushes at once, if the settings ask for pushes. */
  runNow({ fetch }: { fetch: boolean }): Promise<void> {
    this.fetchDueAt = fetch ? 0 : this.fetchDueAt || this.context.clock.now() + FETCH_INTERVAL_MS;
    this.pushDueAt = 0;
    return this.queue.run(() => this.runCycle());
  }

  private async runCycle(): Promise<void> {
    const { repoState, repo, settings, clock, mainQueue, notifier, problems } = this.context;
    const { branch } = repoState;
    this.status = branch === null ? null : await repo.getUpstream(branch);
    notifier.notify();
    if (branch === null || repoState.pause !== null || !(settings.autoFastForward || settings.autoPush))
      return;
    if (this.status && clock.now() >= this.fetchDueAt) await this.fetch(branch);
    if (this.status?.behind) {
      const { head, forkPoint } = this.status;
      if (!(await mainQueue.run(() => this.integrate(branch, head!, forkPoint))))
        this.queue.scheduleAfter(INTEGRATE_RETRY_MS);
      this.status = await repo.getUpstream(branch);
    }
    if (settings.autoPush && !this.status?.behind && (!this.status?.head || this.status.ahead > 0))
      await this.push(branch);
    else if (this.status && this.status.ahead + this.status.behind === 0) problems.delete('push');
    if (this.status) this.queue.scheduleAfter(Math.max(this.fetchDueAt - clock.now(), PUSH_DELAY_MS));
    notifier.notify();
  }

  private async fetch(branch: string): Promise<void> {
    const { repo, clock, problems, settings } = this.context;
    this.fetchDueAt = clock.now() + FETCH_INTERVAL_MS;
    try {
      await repo.fetchUpstream(branch);
      problems.delete('fetch');
      this.status = await repo.getUpstream(branch);
    } catch (error) {
      // Being offline is no problem for a user who has not asked to push.
      if (settings.autoPush)
        problems.set('fetch', `Fetching from upstream failed: ${getErrorMessage(error)}`);
    }
  }

  /** Returns false if a retry may succeed soon. */
  private async integrate(branch: string, upstream: CommitId, forkPoint: CommitId | null): Promise<boolean> {
    const { repoState, repo, paths, host, branchState, locks, settings, ledger, rewrites } = this.context;
    const { head } = repoState;
    if (
      repoState.branch !== branch ||
      !(branchState.isUpToDate || host.connection.isOffline) ||
      branchState.isConverging
    )
      return false;
    const base = head && (await repo.findMergeBase(head, upstream));
    const isFastForward = base === head;
    if (base === upstream || (!isFastForward && !(settings.autoPush && base))) return true;
    // Whoever reset or rewrote the branch did not want those commits.
    const dropped =
      head && forkPoint && forkPoint !== base ? await rewrites.findLostPaths(forkPoint, head) : [];
    if (dropped.length > 0) {
      const text = `This branch has dropped changes to ${formatPathList(dropped)} that upstream has. Nothing is pushed until you run \`git pull\`, or \`git push --force-with-lease\`.`;
      if (settings.autoPush) ledger.reportProblem('push', HIVE_ACTOR, text);
      return true;
    }
    const isClean =
      !paths.has('pendingActor') && !paths.has('savedBy') && locks.own.size + host.overlay.size === 0;
    const isInUse = (path: Path): boolean =>
      isHeldBack(paths.get(path)) || !!locks.findHolder(path) || host.overlay.has(path);
    if ((!isClean && !settings.autoPush) || (await repo.diff(base, upstream)).some(isInUse)) return false;
    const { commit, overlaps } = isFastForward
      ? { commit: upstream, overlaps: [] }
      : await mergeOrRebase(this.context, { onto: upstream, from: base!, to: head!, mayMerge: false });
    if (overlaps.length > 0) {
      const files = formatPathList(overlaps.map(({ path }) => path));
      ledger.reportProblem(
        'push',
        HIVE_ACTOR,
        `Upstream has moved, and overlaps work here in ${files}. Nothing is pushed until you run \`git pull\` and resolve it.`,
      );
      return true;
    }
    const outcome = await checkoutCommit(this.context, commit);
    if (outcome !== 'applied') {
      if (outcome.obstacles.length > 0)
        ledger.reportProblem(
          'push',
          HIVE_ACTOR,
          `Upstream's commits would replace ${formatPathList(outcome.obstacles)}, which is not shared here. Move it away.`,
        );
      return false;
    }
    branchState.status = { kind: 'unreconciled' };
    ledger.append({
      kind: 'push',
      actor: HIVE_ACTOR,
      text: `took in ${upstream.slice(0, 7)} from upstream`,
      commit: upstream,
    });
    return true;
  }

  private async push(branch: string): Promise<void> {
    const { repoState, repo, host, clock, problems, ledger, commitScanner, egress } = this.context;
    const { head } = repoState;
    if (head === null || repoState.branch !== branch) return;
    if (clock.now() < this.pushDueAt) return this.queue.scheduleAfter(this.pushDueAt - clock.now());
    // A head that the host has not accepted may yet be rebuilt.
    if (host.connection.isOnline && host.isShared && head !== host.head)
      return this.queue.scheduleAfter(PUSH_DELAY_MS);
    try {
      const cleared = await commitScanner.clearForPush(head);
      if (typeof cleared === 'object') return ledger.reportProblem('push', HIVE_ACTOR, cleared.message);
      if ((await egress.push(branch, cleared)) === 'behind') {
        if (this.status) await this.fetch(branch);
        if (this.status?.behind) return this.queue.scheduleAfter(PUSH_DELAY_MS);
        throw new Error(
          'the remote has a branch of this name with other commits. Set it as the upstream, or rename this one.',
        );
      }
      problems.delete('push');
      ledger.append({ kind: 'push', actor: HIVE_ACTOR, text: `pushed ${head.slice(0, 7)}`, commit: head });
      this.status = await repo.getUpstream(branch);
    } catch (error) {
      ledger.reportProblem('push', HIVE_ACTOR, `The push failed, and is retried: ${getErrorMessage(error)}`);
      this.pushDueAt = clock.now() + PUSH_RETRY_MS;
      this.queue.scheduleAfter(PUSH_RETRY_MS);
    }
  }
}
