import type { Path } from '../../core/path.ts';
import type { CommitId, HeadState, Repo } from '../../git/repo.ts';
import type { SyncPorts } from '../ports.ts';
import type { SerialQueue } from '../runtime/serial-queue.ts';

const RETRY_MS = 50;
const BUSY_REPORT_MS = 5000;
const GIT_BUSY_MESSAGE =
  'Hive is waiting for a Git command in the repo to finish. If none is running, delete the leftover .git/index.lock.';

interface Dependencies extends Pick<SyncPorts, 'guard' | 'clock'> {
  readonly repo: Pick<Repo, 'getHeadState' | 'isBusy' | 'moveHead'>;
  readonly mainQueue: SerialQueue;
  readonly problems: Map<string, string>;
  readonly guardEvents: { readonly sequence: number };
}

/** The real repo's branch and HEAD, and the mutex under which Hive moves them. */
export class RepoState {
  branch: string | null = null;
  head: CommitId | null = null;
  /** Why nothing is sent, applied or committed. */
  pause: string | null = null;
  trackedCount = 0;
  /** Counts the Git commands and moves of HEAD that Hive did not make. */
  changeCount = 1;
  /** The `changeCount` up to which those have been processed. It advances only on success. */
  processedChangeCount = 0;
  /** Counts the writes to refs and the index. */
  refEventCount = 0;
  private verifiedRefEventCount = 0;
  private moveTarget: CommitId | undefined;
  private busySince: number | undefined;

  constructor(private readonly dependencies: Dependencies) {}

  get hasUnprocessedChange(): boolean {
    return this.changeCount !== this.processedChangeCount;
  }

  /** Returns true if the files and HEAD may be read as one state. */
  get isGitIdle(): boolean {
    return !this.hasUnprocessedChange && this.pause === null;
  }

  get isVerified(): boolean {
    return this.refEventCount === this.verifiedRefEventCount;
  }

  markChanged(): void {
    this.changeCount++;
    this.dependencies.mainQueue.wake();
  }

  /** A ref or the index was written, perhaps by Hive itself. */
  markUnverified(): void {
    this.refEventCount++;
  }

  /** Compares HEAD with the known one. Any queue may call it, so that no save waits behind a commit for this. */
  async verify(): Promise<void> {
    if (this.isVerified) return;
    const { refEventCount } = this;
    const expectedHeads = [this.head, this.moveTarget];
    const state = await this.dependencies.repo.getHeadState();
    const isExpectedHead = [...expectedHeads, this.head, this.moveTarget].includes(state.head);
    if (!isExpectedHead || state.branch !== this.branch || getPauseReason(state) !== this.pause)
      this.markChanged();
    this.verifiedRefEventCount = Math.max(this.verifiedRefEventCount, refEventCount);
  }

  update(state: HeadState): void {
    [this.branch, this.head, this.pause] = [state.branch, state.head, getPauseReason(state)];
  }

  /** Marks a change, and returns false, unless Git's HEAD is the known one. */
  async checkHead(): Promise<boolean> {
    const { branch, head, operation } = await this.dependencies.repo.getHeadState();
    const isUnchanged = branch === this.branch && head === this.head && !operation;
    if (!isUnchanged) this.markChanged();
    return isUnchanged;
  }

  /** Runs `task` while users' Git commands in the mount wait. Returns undefined, and schedules a cycle, if Git is in use. */
  async withGitMutex<Result>(task: () => Promise<Result>): Promise<Result | undefined> {
    const { guard, guardEvents, mainQueue } = this.dependencies;
    if (this.isGitIdle && (await guard.acquireGitMutex(guardEvents.sequence))) {
      try {
        if (!(await this.isGitBusy()) && (await this.checkHead())) return await task();
      } finally {
        await guard.releaseGitMutex();
      }
    }
    mainQueue.scheduleAfter(RETRY_MS);
    return undefined;
  }

  /** Returns true if someone else is using Git in the real repo. If that lasts, status reports it. */
  async isGitBusy(): Promise<boolean> {
    const { repo, clock, problems } = this.dependencies;
    this.busySince = (await repo.isBusy()) ? (this.busySince ?? clock.now()) : undefined;
    if (this.busySince === undefined) problems.delete('git');
    else if (clock.now() - this.busySince > BUSY_REPORT_MS) problems.set('git', GIT_BUSY_MESSAGE);
    return this.busySince !== undefined;
  }

  /** Requires the Git mutex. Returns false if Git is locked. */
  async moveHead(target: CommitId, alsoReset: readonly Path[]): Promise<boolean> {
    const { repo, mainQueue } = this.dependencies;
    this.moveTarget = target;
    try {
      const isMoved = await repo.moveHead(this.branch!, this.head, target, alsoReset);
      if (isMoved) this.head = target;
      else mainQueue.scheduleAfter(RETRY_MS);
      return isMoved;
    } finally {
      this.moveTarget = undefined;
    }
  }
}

function getPauseReason({ branch, operation }: HeadState): string | null {
  if (operation) return `Git is in the middle of ${operation}`;
  return branch === null ? 'HEAD is detached' : null;
}
