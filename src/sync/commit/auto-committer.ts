import { getErrorMessage, UserError } from '../../core/errors.ts';
import { LARGE_FILE_THRESHOLD_BYTES } from '../../core/limits.ts';
import type { Path } from '../../core/path.ts';
import { ABSENT, getVersionSize } from '../../core/version.ts';
import type { CommitSummary } from '../../protocol/control.ts';
import type { CommitLease } from '../branch/commit-lease.ts';
import type { RefPublisher } from '../branch/ref-publisher.ts';
import { dropChangesInHead } from '../local/match-head.ts';
import { type DebounceWindow, type DebounceWindows, MAX_WINDOW_MS } from '../locks/debounce-windows.ts';
import type { LockClient } from '../locks/lock-client.ts';
import { formatPathList } from '../model/format.ts';
import type { PendingChange } from '../model/path-state.ts';
import {
  type CommitDependencies,
  commitPaths,
  type CommitRequest,
  isCommittable,
  toCommitFile,
} from './commit-paths.ts';

/** After this long, an actor's committable files are committed without the rest, and its locks stop waiting for that. */
const GRACE_MS = 3000;
const FAILURE_RETRY_MS = 5000;
const RETRY_MS = 100;
const MASS_DELETE_MIN_FILES = 20;

interface Dependencies extends CommitDependencies {
  readonly locks: LockClient;
  readonly windows: DebounceWindows;
  readonly lease: CommitLease;
  readonly publisher: RefPublisher;
}

interface QueuedRequest {
  readonly request: CommitRequest;
  readonly resolve: (commit: CommitSummary | null) => void;
  readonly reject: (error: unknown) => void;
  readonly deadline: number;
}

/** Commits each actor's saves once it has gone quiet, and the saves that `hive commit` asks for. */
export class AutoCommitter {
  /** Actors whose work a running command is about to commit. */
  readonly reservedActors = new Set<string>();
  private readonly requests = new Set<QueuedRequest>();
  private readonly failedAt = new Map<string, number>();
  private readonly prewritten = new WeakSet<PendingChange>();
  private isPrewriting = false;

  constructor(private readonly context: Dependencies) {}

  get failure(): string | undefined {
    const [actor] = this.failedAt.keys();
    return actor && this.context.problems.get(`commit ${actor}`);
  }

  /** Returns the actors whose pending changes delete most of the repo. Those wait for confirmation. */
  listMassDeleters(): string[] {
    const { paths, repoState } = this.context;
    const isMassive = (count: number): boolean =>
      count >= MASS_DELETE_MIN_FILES && count > repoState.trackedCount / 2;
    const isDelete = (path: Path): boolean =>
      paths.get(path).pending!.at(-1)!.after === ABSENT && paths.get(path).pending![0]!.before !== ABSENT;
    return paths
      .listKeys('pendingActor')
      .filter(
        (actor) =>
          isMassive(paths.select('pendingActor', actor).size) &&
          isMassive(paths.list('pendingActor', actor).filter(isDelete).length),
      );
  }

  requestCommit(request: CommitRequest, timeoutMs: number): Promise<CommitSummary | null> {
    const { clock, mainQueue } = this.context;
    mainQueue.wake();
    return new Promise((resolve, reject) =>
      this.requests.add({ request, resolve, reject, deadline: clock.now() + timeoutMs }),
    );
  }

  async runCycle(): Promise<void> {
    for (const queued of [...this.requests]) await this.runRequest(queued);
    for (const [actor, window] of [...this.context.windows.byActor])
      if (!this.reservedActors.has(actor)) await this.closeWindow(actor, window);
  }

  /** While connected, a commit is built under the lease, unless earlier commits are waiting anyway. */
  private acquireTurn(): boolean {
    const { branchState, host, lease, publisher } = this.context;
    if (branchState.isStandalone) return true;
    if (!branchState.canExchangeSaves) return false;
    return (
      !host.isShared ||
      branchState.blocker !== undefined ||
      (!publisher.isInFlight && lease.request() && branchState.isUpToDate)
    );
  }

  private async runRequest(queued: QueuedRequest): Promise<void> {
    const { context } = this;
    const { request, resolve, reject, deadline } = queued;
    const isWaiting = (path: Path): boolean =>
      context.paths.isUnchecked(path) || !isCommittable(context, path);
    const waiting = [
      ...request.paths.filter((path) => context.paths.get(path).pending),
      ...(request.approved ?? []),
    ].filter(isWaiting);
    try {
      const isEmpty = request.paths.length + (request.approved?.length ?? 0) === 0;
      const commit = isEmpty
        ? null
        : waiting.length === 0 && this.acquireTurn()
          ? await commitPaths(context, request)
          : undefined;
      if (commit === undefined && context.clock.now() < deadline)
        return context.mainQueue.scheduleAfter(RETRY_MS);
      if (commit !== undefined) resolve(commit);
      else if (waiting.length > 0)
        reject(
          new UserError(
            `${formatPathList(waiting)} cannot be committed yet. \`hive why\` says who is in the way.`,
          ),
        );
      else
        reject(
          new UserError(
            'A Git command is running in this repo, or a file is still being written. Try again when it has finished.',
          ),
        );
    } catch (error) {
      reject(error);
    }
    this.requests.delete(queued);
  }

  private async closeWindow(actor: string, window: DebounceWindow): Promise<void> {
    const { clock, mainQueue, settings, repoState, paths, windows } = this.context;
    const { dueAt } = window;
    if (dueAt > clock.now()) return mainQueue.scheduleAfter(dueAt - clock.now());
    const savedPaths = [...window.paths];
    const overdueMs = clock.now() - dueAt;
    const isDone =
      repoState.pause !== null ||
      (await (settings.autoCommit
        ? this.commitActor(actor, savedPaths, overdueMs)
        : this.dropReverted(actor, savedPaths, overdueMs)));
    if (isDone || this.failedAt.has(actor) || clock.now() - dueAt > GRACE_MS) {
      const finished = savedPaths.filter(
        (path) => window.dueAt === dueAt || !(paths.get(path).pending || paths.isUnchecked(path)),
      );
      for (const path of finished) window.paths.delete(path);
      windows.scheduleRelease(finished);
    }
    if (!isDone) return mainQueue.scheduleAfter(this.failedAt.has(actor) ? FAILURE_RETRY_MS : RETRY_MS);
    windows.byActor.delete(actor);
    if (window.paths.size === 0 && window.dueAt === dueAt) return;
    // The actor saved again during the commit.
    for (const path of window.paths) windows.open(actor).paths.add(path);
    mainQueue.scheduleAfter(settings.quietMs);
  }

  /** Returns true if nothing is left to do for this actor. */
  private async commitActor(actor: string, savedPaths: readonly Path[], overdueMs: number): Promise<boolean> {
    const { context } = this;
    const { paths, problems, clock, locks, ledger, branchState, onError } = context;
    if (clock.now() - (this.failedAt.get(actor) ?? -Infinity) < FAILURE_RETRY_MS) return false;
    const pending = paths.list('pendingActor', actor);
    const ready = pending.filter((path) => isCommittable(context, path));
    const isComplete =
      ready.length === pending.length && ![...savedPaths, ...pending].some((path) => paths.isUnchecked(path));
    const waitsForPeer = pending.some(
      (path) => paths.get(path).local?.kind === 'deferred' && locks.isHeldElsewhere(path),
    );
    if (!isComplete && !waitsForPeer && overdueMs < GRACE_MS) return false;
    if (this.listMassDeleters().includes(actor)) return true;
    // A large file that keeps changing is not waited for without end.
    if (overdueMs < MAX_WINDOW_MS && !this.prewriteLargeFiles(ready)) return false;
    if (ready.length > 0 && !this.acquireTurn()) return false;
    try {
      const result = ready.length > 0 ? await commitPaths(context, { actor, paths: ready }) : null;
      this.failedAt.delete(actor);
      problems.delete(`commit ${actor}`);
      if (result === null && !branchState.isStandalone) context.mainQueue.scheduleAfter(RETRY_MS);
      return result !== undefined && isComplete && !paths.has('pendingActor', actor);
    } catch (error) {
      if (!(error instanceof UserError)) onError(error);
      this.failedAt.set(actor, clock.now());
      ledger.reportProblem(
        `commit ${actor}`,
        actor,
        `The commit for ${actor} failed, and is retried: ${getErrorMessage(error)}`,
      );
      return false;
    }
  }

  /** Without auto-commit, a file that equals HEAD again must not stay pending forever. */
  private async dropReverted(
    actor: string,
    savedPaths: readonly Path[],
    overdueMs: number,
  ): Promise<boolean> {
    const { context } = this;
    const { paths, repoState } = context;
    const candidates = savedPaths.length > 0 ? savedPaths : paths.list('pendingActor', actor);
    const ready = repoState.isGitIdle
      ? candidates.filter((path) => !paths.isUnchecked(path) && isCommittable(context, path))
      : [];
    if (ready.length < candidates.length && overdueMs < GRACE_MS) return false;
    await dropChangesInHead(context, ready);
    return true;
  }

  /** Has Git compress large files outside the main queue. Returns true once a commit of `candidates` would be quick. */
  private prewriteLargeFiles(candidates: readonly Path[]): boolean {
    const { paths, repo, repoState, mainQueue } = this.context;
    const getChange = (path: Path): PendingChange => paths.get(path).pending!.at(-1)!;
    const path = candidates.find(
      (candidate) =>
        getVersionSize(getChange(candidate).after) > LARGE_FILE_THRESHOLD_BYTES &&
        !this.prewritten.has(getChange(candidate)),
    );
    if (path === undefined || this.isPrewriting) return path === undefined;
    this.isPrewriting = true;
    const change = getChange(path);
    // The commit meets the same failure, and reports it.
    void repo
      .prewriteBlob(repoState.head, toCommitFile(this.context, path, change))
      .catch(() => undefined)
      .then(() => {
        this.prewritten.add(change);
        this.isPrewriting = false;
        mainQueue.wake();
      });
    return false;
  }
}
