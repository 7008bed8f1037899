import { UserError } from '../../core/errors.ts';
import type { Path } from '../../core/path.ts';
import type { Version } from '../../core/version.ts';
import type { CommitId } from '../../git/repo.ts';
import { OUTSIDE_ACTOR } from '../../guard/events.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { SaveSender } from '../local/save-sender.ts';
import { formatPathList, formatPrivateObstacles } from '../model/format.ts';
import { type BranchPlan, type HeadComparison, planBranchSync } from '../model/plan-branch-sync.ts';
import type { CommitScanner } from '../privacy/commit-scanner.ts';
import type { Privacy } from '../privacy/privacy.ts';
import { checkoutCommit } from '../remote/checkout.ts';
import type { IncomingVersion, WorktreeWriter } from '../remote/worktree-writer.ts';
import { getMetadata } from '../state/sync-tables.ts';
import { type CorrectedHead, correctMerge, listCommonVersions } from './correct-merge.ts';
import { type MergedHead, mergeOrRebase } from './merge-or-rebase.ts';
import type { PackExchange } from './pack-exchange.ts';
import type { RefPublisher } from './ref-publisher.ts';
import type { RewriteTracker } from './rewrite-tracker.ts';

const CHOICE_HINT = '`hive sync --mine` keeps this side, and `hive sync --theirs` takes the other.';
/** No event reports that an ignored file has gone. */
const OBSTACLE_POLL_MS = 1000;
/** Even unchanged obstacles are checked in full this often: the rules or the host's head may have changed. */
const OBSTACLE_RETRY_MS = 10_000;

interface Dependencies extends SyncContext {
  readonly privacy: Privacy;
  readonly commitScanner: CommitScanner;
  readonly ledger: Ledger;
  readonly sender: SaveSender;
  readonly writer: WorktreeWriter;
  readonly packs: PackExchange;
  readonly publisher: RefPublisher;
  readonly rewrites: RewriteTracker;
}

/** The two heads that a cycle compares, and the host's event at that time. */
interface Heads {
  readonly local: CommitId | null;
  readonly host: CommitId;
  readonly seq: number;
}

/** Makes HEAD contain the host's head. `RefPublisher` does the reverse. */
export class BranchSync {
  /** The user's decision of the current divergence. */
  choice: 'mine' | 'theirs' | undefined;
  private divergedHeads = '';
  /** The connection whose head this cycle compares. */
  private cycleConnection = 0;
  private obstacleCheck = { fingerprints: '', retryAt: 0 };

  constructor(private readonly context: Dependencies) {}

  choose(choice: 'mine' | 'theirs'): void {
    const { status } = this.context.branchState;
    if (status.kind !== 'stuck' || status.cause !== 'diverged')
      throw new UserError('Nothing has diverged, so there is nothing to decide. Run `hive sync`.');
    this.choice = choice;
    this.retry();
  }

  /** Makes a machine that is stuck compare the heads again. */
  retry(): void {
    const { branchState, mainQueue } = this.context;
    if (branchState.status.kind === 'stuck' && branchState.status.cause !== 'commits-unavailable')
      branchState.status = { kind: 'unreconciled' };
    mainQueue.wake();
  }

  handleOwnHead(head: CommitId | null): void {
    const { host, tables, branchState, repoState } = this.context;
    // The reply to a branch's last update may come after a switch.
    if (head === null || host.branch !== getMetadata(tables).branch) return;
    this.recordSynced(head, true);
    if (branchState.status.kind === 'reconciled') branchState.status = { kind: 'reconciled', hostHead: head };
    if (head === repoState.head) branchState.aheadPaths = new Set();
  }

  async runCycle(): Promise<void> {
    const { host, repoState, branchState, publisher, packs, repo, rewrites, tables, provenance } =
      this.context;
    if (!host.isOnBranch || !repoState.isGitIdle || publisher.isInFlight) return;
    const [local, hostHead, seq] = [repoState.head, host.head, host.seq];
    this.cycleConnection = host.connection.connectionCount;
    if (branchState.isUpToDate) return this.markFollowed(seq);
    if (await this.isStillStuck(`${local} ${hostHead}`)) return;
    if (local === hostHead && hostHead !== null) {
      this.choice = undefined;
      // A head from before `hive host` is the host's too, and nothing has scanned it.
      this.recordSynced(hostHead, tables.lastSyncedHeads.get(repoState.branch!) !== hostHead);
    }
    if (local === hostHead || !host.isShared || hostHead === null) {
      // With no other machine to consider, whatever Git holds is right.
      if (
        local &&
        hostHead &&
        !provenance.isAutoCommitChain(hostHead, local) &&
        (await repo.hasCommit(hostHead))
      )
        await rewrites.reportDropped(hostHead, local);
      return this.markReconciled(hostHead, seq, []);
    }
    const commonVersions = this.choice ? new Map<Path, Version>() : listCommonVersions(this.context);
    if (await packs.obtain(hostHead)) return this.reconcile({ local, host: hostHead, seq }, commonVersions);
    if (packs.isUnavailable && host.isOnBranch)
      branchState.status = {
        kind: 'stuck',
        cause: 'commits-unavailable',
        message: "Waiting for a machine that has the hive's newest commits.",
      };
  }

  private async reconcile(heads: Heads, commonVersions: ReadonlyMap<Path, Version>): Promise<void> {
    const { context, choice } = this;
    const { local, host, seq } = heads;
    const plan: BranchPlan =
      local === null ? { action: 'follow' } : planBranchSync(await compareHeads(context, local, host));
    const correct = (merged: MergedHead): Promise<CorrectedHead> =>
      correctMerge(context, host, commonVersions, merged);
    const hostAsIs = { commit: host, overlaps: [] };
    if (plan.action === 'publish') return this.markReconciled(host, seq);
    if (plan.action === 'follow')
      return this.follow(heads, commonVersions.size > 0 ? await correct(hostAsIs) : hostAsIs);

    if (plan.action === 'merge' || plan.action === 'rebase-local') {
      const gitMerge = await mergeOrRebase(context, {
        onto: host,
        from: plan.base,
        to: local!,
        mayMerge: plan.action === 'merge',
        prefer: choice,
      });
      const merged =
        choice === 'mine'
          ? { commit: gitMerge.commit, overlaps: [], uncommitted: [] }
          : await correct(gitMerge);
      const manual = merged.overlaps.filter(({ actor }) => actor === undefined).map(({ path }) => path);
      if (manual.length > 0 && !choice)
        return this.markDiverged(
          heads,
          `A commit made by hand or upstream overlaps another in ${formatPathList(manual)}.`,
        );
      if (gitMerge.overlaps.length > 0) await context.repo.retainCommit(local!);
      for (const path of merged.uncommitted) context.paths.dispatch(path, { type: 'uncommitted' });
      return this.follow(heads, merged, plan.base);
    }

    // The remaining plans follow a rewrite on this machine.
    if (choice === 'theirs') return this.follow(heads, hostAsIs);
    if (!choice && plan.action === 'diverge')
      return this.markDiverged(heads, 'History was rewritten both here and on another machine.');
    const lost = choice
      ? []
      : await context.rewrites.findLostPaths('base' in plan ? plan.base : host, local!, 'remote');
    if (lost.length > 0)
      return this.markDiverged(
        heads,
        `A rewrite here would drop another machine's change to ${formatPathList(lost)}.`,
      );
    if (plan.action !== 'rebase-host' || choice) {
      await context.rewrites.reportDropped(host, local!);
      return this.markReconciled(host, seq);
    }
    const gitRebase = await mergeOrRebase(context, {
      onto: local!,
      from: plan.base,
      to: host,
      mayMerge: false,
    });
    const rebased =
      commonVersions.size > 0 && gitRebase.overlaps.length === 0 ? await correct(gitRebase) : gitRebase;
    if (rebased.overlaps.length > 0)
      return this.markDiverged(heads, 'A rewrite here overlaps newer commits from another machine.');
    // The next cycle finds a plain rewrite of the host's head.
    if (await this.checkOut(heads, rebased.commit, new Map()))
      context.branchState.status = { kind: 'unreconciled' };
  }

  /** Moves to the host's head, or to a commit that holds both it and the local commits since `base`. */
  private async follow(heads: Heads, { commit, overlaps }: MergedHead, base?: CommitId): Promise<void> {
    const { contents, rewrites } = this.context;
    const unsynced = new Map<Path, IncomingVersion['unsynced']>();
    for (const { path, actor = OUTSIDE_ACTOR, base: version } of overlaps)
      unsynced.set(path, { actor, base: version ?? (await contents.storeCommitted(base!, path)) });
    if (!(await this.checkOut(heads, commit, unsynced))) return;
    await this.markReconciled(heads.host, heads.seq, commit === heads.host ? [] : undefined);
    await rewrites.recordFollowed(heads.local, heads.host, commit);
  }

  private async checkOut(
    { local, host, seq }: Heads,
    commit: CommitId,
    unsynced: Map<Path, IncomingVersion['unsynced']>,
  ): Promise<boolean> {
    const { branchState, clock, mainQueue } = this.context;
    const outcome =
      commit === local && unsynced.size === 0
        ? 'applied'
        : await checkoutCommit(this.context, commit, { unsynced, seq });
    if (outcome === 'applied') this.recordSynced(host, true);
    else if (outcome.obstacles.length > 0 && this.context.host.isOnBranch) {
      const { obstacles } = outcome;
      this.obstacleCheck = {
        fingerprints: await this.fingerprintFiles(obstacles),
        retryAt: clock.now() + OBSTACLE_RETRY_MS,
      };
      branchState.status = {
        kind: 'stuck',
        cause: 'private-file',
        obstacles,
        message: `Hive does not follow the team's commits. ${formatPrivateObstacles(obstacles)}`,
      };
      mainQueue.scheduleAfter(OBSTACLE_POLL_MS);
    }
    return outcome === 'applied';
  }

  private async isStillStuck(headsKey: string): Promise<boolean> {
    const { branchState, clock, mainQueue } = this.context;
    const { status } = branchState;
    if (status.kind !== 'stuck' || status.cause === 'commits-unavailable') return false;
    if (status.cause !== 'private-file') return headsKey === this.divergedHeads;
    mainQueue.scheduleAfter(OBSTACLE_POLL_MS);
    return (
      clock.now() < this.obstacleCheck.retryAt &&
      (await this.fingerprintFiles(status.obstacles)) === this.obstacleCheck.fingerprints
    );
  }

  private async fingerprintFiles(paths: readonly Path[]): Promise<string> {
    return JSON.stringify(await Promise.all(paths.map((path) => this.context.files.stat(path))));
  }

  private markDiverged({ local, host }: Heads, cause: string): void {
    this.divergedHeads = `${local} ${host}`;
    if (this.context.host.isOnBranch)
      this.context.branchState.status = {
        kind: 'stuck',
        cause: 'diverged',
        message: `${cause} ${CHOICE_HINT}`,
      };
  }

  private async markReconciled(
    hostHead: CommitId | null,
    seq: number,
    knownAhead?: readonly Path[],
  ): Promise<void> {
    const { branchState, repo, repoState, host, commitScanner, sender, sendQueue } = this.context;
    branchState.aheadPaths = new Set(knownAhead ?? (await repo.diff(hostHead, repoState.head)));
    if (host.isShared) await commitScanner.clearHead();
    if (host.connection.connectionCount !== this.cycleConnection || !host.isOnBranch) return;
    branchState.status = { kind: 'reconciled', hostHead };
    this.markFollowed(seq);
    sender.retryDeferred();
    sendQueue.wake();
  }

  private markFollowed(seq: number): void {
    const { host, paths } = this.context;
    for (const path of host.markFollowed(seq))
      if (paths.get(path).synced) paths.dispatch(path, { type: 'overlay-changed' });
  }

  private recordSynced(head: CommitId, isKnownToTeam: boolean): void {
    const { tables, repoState, host, commitScanner } = this.context;
    if (tables.lastSyncedHeads.get(repoState.branch!) !== head)
      tables.lastSyncedHeads.set(repoState.branch!, head);
    if (host.isShared && isKnownToTeam) commitScanner.markShared(repoState.branch!, head);
  }
}

/** Asks Git only what `planBranchSync` needs to know. */
async function compareHeads(
  { repo, tables, repoState }: SyncContext,
  local: CommitId,
  host: CommitId,
): Promise<HeadComparison> {
  const commit = tables.lastSyncedHeads.get(repoState.branch!);
  if (commit === local)
    return { local, host, mergeBase: null, lastSynced: { commit, isInLocal: true, isInHost: false } };
  const mergeBase = await repo.findMergeBase(local, host);
  if (commit === host)
    return { local, host, mergeBase, lastSynced: { commit, isInLocal: mergeBase === host, isInHost: true } };
  if (commit === undefined || !(await repo.hasCommit(commit))) return { local, host, mergeBase };
  // The host may have accepted an update whose reply was lost.
  if (mergeBase !== null && !(await repo.isAncestor(mergeBase, commit))) return { local, host, mergeBase };
  const [isInLocal, isInHost] = await Promise.all([
    repo.isAncestor(commit, local),
    repo.isAncestor(commit, host),
  ]);
  return { local, host, mergeBase, lastSynced: { commit, isInLocal, isInHost } };
}
