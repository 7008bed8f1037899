import { groupBy } from '../../core/batches.ts';
import type { Path } from '../../core/path.ts';
import type { CommitId, CommitInfo } from '../../git/repo.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { formatPathList } from '../model/format.ts';
import type { Privacy } from '../privacy/privacy.ts';
import { findLastActor } from '../remote/overlay-applier.ts';

/** Older commits stay reachable, but their loss is not reported. */
const MAX_COMMITS = 5000;

/** Finds what a rewritten history loses, keeps it reachable, and tells the actors whose work it was. */
export class RewriteTracker {
  private lastReported: { readonly oldHead: CommitId; readonly newHead: CommitId } | undefined;

  constructor(
    private readonly context: SyncContext & { readonly ledger: Ledger; readonly privacy: Privacy },
  ) {}

  /** Returns the paths where `newHead` lacks a change of `oldHead`: any change, or only one by another machine. */
  async findLostPaths(oldHead: CommitId, newHead: CommitId, origin?: 'remote'): Promise<Path[]> {
    const dropped = await this.context.repo.listCommits(newHead, oldHead, MAX_COMMITS);
    return (
      await this.findLosses(oldHead, newHead, origin ? (await this.splitByOrigin(dropped)).remote : dropped)
    ).paths;
  }

  /** HEAD has moved from `oldHead` to `newHead`, which contains `hostHead`. */
  async recordFollowed(oldHead: CommitId | null, hostHead: CommitId, newHead: CommitId): Promise<void> {
    const { repo, provenance } = this.context;
    const received = await repo.listCommits(oldHead, hostHead, MAX_COMMITS);
    for (const { id } of received) provenance.record(id, { origin: 'remote' });
    const isFastForward = oldHead === null || received.some(({ parents }) => parents.includes(oldHead));
    if (!isFastForward && newHead === hostHead) await this.reportDropped(oldHead, newHead);
  }

  /** Actors' commits that were held back, or made offline, are in no head that the host knows. */
  async recordManualMove(branch: string, oldHead: CommitId, newHead: CommitId): Promise<void> {
    const { repo, tables } = this.context;
    if (
      oldHead === newHead ||
      oldHead === tables.lastSyncedHeads.get(branch) ||
      !(await repo.hasCommit(oldHead))
    )
      return;
    const dropped = await repo.listCommits(newHead, oldHead, MAX_COMMITS);
    if (dropped.some(({ actors }) => actors.length > 0)) await this.reportDropped(oldHead, newHead);
  }

  async reportDropped(oldHead: CommitId, newHead: CommitId): Promise<void> {
    const { repo, provenance } = this.context;
    if (this.lastReported?.newHead === newHead && (await repo.isAncestor(oldHead, this.lastReported.oldHead)))
      return;
    const dropped = await repo.listCommits(newHead, oldHead, MAX_COMMITS);
    if (dropped.length === 0) return;
    await repo.retainCommit(oldHead);
    const { local, remote } = await this.splitByOrigin(dropped);
    const rewritten = remote.length > 0 ? await repo.listCommits(oldHead, newHead, MAX_COMMITS) : [];
    for (const [index, known] of (await provenance.load(rewritten)).entries())
      if (!known) provenance.record(rewritten[index]!.id, { origin: 'remote', isManual: true });
    const { paths, restored } = await this.findLosses(oldHead, newHead, local);
    // Hive keeps no versions of a restricted file. Git's reflog has them.
    const storable = paths.filter((path) => !this.context.privacy.getRestriction(path, true));
    for (const [actor, group] of groupBy(storable, (path) => findLastActor(path, local)))
      await this.logLoss(actor, group, [oldHead, restored, newHead]);
    this.lastReported = { oldHead, newHead };
  }

  private async logLoss(
    actor: string,
    paths: Path[],
    commits: [old: CommitId, restored: CommitId, current: CommitId],
  ): Promise<void> {
    const { contents, ledger, createId, machineId } = this.context;
    const [old, restored, current] = await Promise.all(
      commits.map((commit) => contents.loadCommitted(commit, paths)),
    );
    const changes = paths.map((path, index) => {
      const after = current![index]!;
      const before = restored![index]!.version === after.version ? old![index]! : restored![index]!;
      for (const snapshot of [before, after]) void contents.store(snapshot);
      return { path, before: before.version, after: after.version };
    });
    const id = createId();
    const text = `had commits dropped by a rewrite, with changes to ${formatPathList(paths)}. \`hive undo ${id}\` brings them back`;
    ledger.append({
      id,
      kind: 'rewrite',
      actor,
      text,
      paths,
      changes,
      commit: commits[0],
      other: { machine: machineId, actor },
    });
  }

  private async splitByOrigin(
    commits: readonly CommitInfo[],
  ): Promise<Record<'local' | 'remote', CommitInfo[]>> {
    const provenances = await this.context.provenance.load(commits);
    const isRemote = (index: number): boolean => provenances[index]?.origin === 'remote';
    return {
      local: commits.filter((_, index) => !isRemote(index)),
      remote: commits.filter((_, index) => isRemote(index)),
    };
  }

  /** A change is lost if merging `oldHead` back in would restore it. `restored` is that merge. */
  private async findLosses(
    oldHead: CommitId,
    newHead: CommitId,
    commits: readonly CommitInfo[],
  ): Promise<{ paths: Path[]; restored: CommitId }> {
    const { repo } = this.context;
    const changedPaths = new Set(commits.flatMap(({ paths }) => paths));
    if (
      changedPaths.size === 0 ||
      !(await repo.diff(oldHead, newHead)).some((path) => changedPaths.has(path))
    )
      return { paths: [], restored: newHead };
    const base = await repo.findMergeBase(oldHead, newHead);
    const { commit, changed, conflicts } = await repo.merge({
      base,
      ours: newHead,
      theirs: oldHead,
      parents: [newHead],
      describe: { like: oldHead },
    });
    return {
      paths: [...new Set([...changed, ...conflicts])].filter((path) => changedPaths.has(path)),
      restored: commit,
    };
  }
}
