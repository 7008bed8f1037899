import type { Path } from '../../core/path.ts';
import type { Version } from '../../core/version.ts';
import type { CommitId } from '../../git/repo.ts';
import type { SyncContext } from '../context/sync-context.ts';
import { classifyDirtyFiles, type IgnoreRuleChange } from '../local/classify-dirty-files.ts';
import { dropChangesInHead } from '../local/match-head.ts';
import type { ScanQueue } from '../local/scan-queue.ts';
import type { LockClient } from '../locks/lock-client.ts';
import type { CommitScanner } from '../privacy/commit-scanner.ts';
import type { Egress } from '../privacy/egress.ts';
import type { Privacy } from '../privacy/privacy.ts';
import { getMetadata, updateMetadata } from '../state/sync-tables.ts';
import type { RefPublisher } from './ref-publisher.ts';
import type { RewriteTracker } from './rewrite-tracker.ts';

const RETRY_MS = 50;

interface Dependencies extends SyncContext {
  readonly privacy: Privacy;
  readonly commitScanner: CommitScanner;
  readonly egress: Egress;
  readonly locks: LockClient;
  readonly scanQueue: ScanQueue;
  readonly publisher: RefPublisher;
  readonly rewrites: RewriteTracker;
}

/** Takes in what users' Git commands did. Each fact is kept until it has been processed, so a failure loses none. */
export class GitChangeHandler {
  /** The branch and head before the moves that have not been processed, as during a rebase. */
  private origin: { readonly branch: string | null; readonly head: CommitId | null } | undefined;
  private readonly ruleChanges: IgnoreRuleChange[] = [];
  private isGuardInitial = true;
  private prunedAt = '';

  constructor(private readonly context: Dependencies) {}

  /** Files that were local may be shared from now on. */
  recordRuleChange(change: IgnoreRuleChange): void {
    if (this.ruleChanges.at(-1) !== change || !this.context.repoState.hasUnprocessedChange)
      this.ruleChanges.push(change);
    this.context.repoState.markChanged();
  }

  async runCycle(): Promise<void> {
    const { repoState, repo, branchState, egress, privacy, commitScanner, tables, mainQueue } = this.context;
    await repoState.verify();
    if (!repoState.hasUnprocessedChange) return;
    const { changeCount, branch, head, pause } = repoState;
    const state = await repo.getHeadState();
    if (await repoState.isGitBusy()) return mainQueue.scheduleAfter(RETRY_MS);
    this.origin ??= { branch, head };
    repoState.update(state);
    if (pause !== null && repoState.pause === null) this.rereadSaves();
    if (state.head !== head) branchState.status = { kind: 'unreconciled' };
    const needsScan = getMetadata(tables).isShared || privacy.flaggedPaths.size > 0;
    try {
      commitScanner.invalidate();
      await Promise.all([needsScan && commitScanner.clearHead(), privacy.fingerprints.indexFilteredFiles()]);
      await this.reloadTrackedPaths();
      this.context.scanQueue.hint = undefined;
      if (repoState.pause === null) await this.processMove();
    } finally {
      if (
        (repoState.pause === null) !== (pause === null) ||
        (repoState.pause === null && state.branch !== branch)
      )
        egress.reconnect();
    }
    repoState.processedChangeCount = changeCount;
  }

  /** A new branch with a deleted one's name is no rewrite of it. */
  async pruneDeletedBranches(): Promise<void> {
    const { tables, repo, repoState } = this.context;
    const gitState = `${repoState.changeCount} ${repoState.refEventCount}`;
    // Until the host has this branch, the commit scan needs the others to tell what is shared already.
    if (
      gitState === this.prunedAt ||
      tables.lastSyncedHeads.size < 2 ||
      !tables.lastSyncedHeads.has(repoState.branch ?? '')
    )
      return;
    const existing = new Set([...(await repo.listBranches()), repoState.branch]);
    for (const heads of [tables.lastSyncedHeads, tables.clearedHeads])
      for (const name of heads.keys()) if (!existing.has(name)) heads.delete(name);
    this.prunedAt = gitState;
  }

  private async processMove(): Promise<void> {
    const { repoState, tables, scanQueue, rewrites } = this.context;
    const { branch, head } = repoState;
    const origin = this.origin!;
    const ruleChanges = [...this.ruleChanges];
    if (branch !== getMetadata(tables).branch) await this.leaveBranch();
    scanQueue.rescanAll();
    await dropChangesInHead(this.context);
    await classifyDirtyFiles(this.context, origin.head, ruleChanges.includes('git') ? 'git' : ruleChanges[0]);
    if (branch === origin.branch && origin.head && head)
      await rewrites.recordManualMove(branch!, origin.head, head);
    this.origin = undefined;
    this.ruleChanges.splice(0, ruleChanges.length);
  }

  /** A save that was made during a pause may have stayed behind in a commit on a detached HEAD. */
  private rereadSaves(): void {
    const { paths } = this.context;
    for (const actor of paths.listKeys('savedBy'))
      for (const path of paths.list('savedBy', actor))
        if (!paths.get(path).unread)
          paths.dispatch(path, { type: 'changed', change: { actor, source: 'git' } });
  }

  private async reloadTrackedPaths(): Promise<void> {
    const { repo, guard, locks, paths, repoState, commitScanner } = this.context;
    // A path that only a held-back commit tracks counts as untracked.
    const { unsharedPaths } = commitScanner;
    if (!this.isGuardInitial || unsharedPaths.length > 0) {
      const tracked = await repo.listTrackedPaths();
      repoState.trackedCount = tracked.files.length;
      await guard.setTrackedPaths({ ...tracked, added: [...tracked.added, ...unsharedPaths] });
      // At the rename, the new name may have looked local. Its actor's commit would then hold only the delete.
      for (const { from, path } of tracked.moved) {
        const actor = locks.own.get(from)?.actor;
        if (actor !== undefined && !paths.get(path).pending && !paths.isUnchecked(path))
          paths.dispatch(path, { type: 'changed', change: { actor, source: 'mount' } });
      }
    }
    this.isGuardInitial = false;
  }

  /** Own changes that Git carried over are read again, and leave the old branch's overlay. Other machines' stay there. */
  private async leaveBranch(): Promise<void> {
    const { paths, machineId, contents, publisher, tables, repoState, branchState } = this.context;
    const carried = new Map<Path, Version>();
    for (const path of paths.list('synced', 'applied', 'stray')) {
      const { version, author } = paths.get(path).synced!;
      if (author.machine !== machineId && (await contents.readUnlessTooLarge(path))?.version === version)
        carried.set(path, version);
    }
    const states = paths.entries();
    for (const [path, { synced }] of states)
      if (synced?.author.machine === machineId) paths.dispatch(path, { type: 'synced-retired' });
    publisher.removeRetiredEntries();
    for (const [path, { local }] of states)
      paths.dispatch(path, { type: 'branch-left', carried: local ? undefined : carried.get(path) });
    branchState.aheadPaths = new Set();
    updateMetadata(tables, { branch: repoState.branch });
  }
}
