import type { Path } from '../../core/path.ts';
import type { Version } from '../../core/version.ts';
import type { CommitId, CommitInfo } from '../../git/repo.ts';
import type { SyncContext } from '../context/sync-context.ts';
import { formatCommitMessage } from '../model/format.ts';
import { isScanned } from '../state/commit-provenance.ts';

/** Up to this many auto-commits are rebased even where a merge would do, so that history stays linear. */
const MAX_REBASED_INSTEAD_OF_MERGED = 8;
const MAX_REBASED = 200;

export interface MergeRequest {
  readonly onto: CommitId;
  /** The commits after `from`, up to `to`, are added. */
  readonly from: CommitId;
  readonly to: CommitId;
  /** False if a merge commit would restore history that `onto` has rewritten. */
  readonly mayMerge: boolean;
  readonly prefer?: 'mine' | 'theirs' | undefined;
}

/** A path where the result holds `onto`'s side. */
export interface Overlap {
  readonly path: Path;
  /** Undefined if either side was committed by hand. */
  readonly actor: string | undefined;
  /** The version that both sides descend from, if that is later than their common commit. */
  readonly base?: Version;
}

export interface MergedHead {
  readonly commit: CommitId;
  readonly overlaps: readonly Overlap[];
}

/** Builds one head from two, outside the worktree. */
export async function mergeOrRebase(
  context: SyncContext,
  { onto, from, to, mayMerge, prefer }: MergeRequest,
): Promise<MergedHead> {
  const { repo, provenance, settings } = context;
  const commits = await repo.listCommits(from, to);
  const provenances = await provenance.load(commits);
  const isLinear = commits.every(({ parents }) => parents.length === 1);
  const areFewAutoCommits =
    commits.length <= MAX_REBASED_INSTEAD_OF_MERGED && commits.every(({ actors }) => actors.length > 0);
  const isRebase =
    isLinear && prefer !== 'mine' && (mayMerge ? areFewAutoCommits : commits.length <= MAX_REBASED);
  let [commit, conflicts] = [onto, new Set<Path>()];
  for (const [index, { id, parents }] of isRebase ? commits.entries() : []) {
    const merged = await repo.merge({
      base: parents[0]!,
      ours: commit,
      theirs: id,
      parents: [commit],
      describe: { like: id },
    });
    for (const path of merged.conflicts) conflicts.add(path);
    if (merged.changed.length === 0) continue;
    commit = merged.commit;
    const known = provenances[index];
    if (known) provenance.record(commit, { origin: known.origin, isManual: known.isManual ?? false });
  }
  // After an overlap, a path's later commits would be applied to the wrong text.
  if (!isRebase || (conflicts.size > 0 && commits.length > 1)) {
    const isMerge = mayMerge && !isRebase;
    const subject = isMerge ? `Merge work from ${settings.name}` : `Carry over ${commits.length} commits`;
    const message = formatCommitMessage(subject, [...new Set(commits.flatMap(({ actors }) => actors))]);
    const [ours, theirs] = prefer === 'mine' ? [to, onto] : [onto, to];
    const merged = await repo.merge({
      base: from,
      ours,
      theirs,
      parents: isMerge ? [onto, to] : [onto],
      describe: { message },
    });
    [commit, conflicts] = [merged.commit, new Set(merged.conflicts)];
    // A merge keeps manual commits as ancestors, which are scanned themselves.
    if (isMerge || provenances.every(isScanned)) provenance.record(commit, { origin: 'local' });
  }
  const otherSide = conflicts.size > 0 ? await repo.listCommits(from, onto) : [];
  return {
    commit,
    overlaps: [...conflicts].map((path) => ({ path, actor: findAutoCommitActor(path, commits, otherSide) })),
  };
}

function findAutoCommitActor(
  path: Path,
  ownSide: readonly CommitInfo[],
  otherSide: readonly CommitInfo[],
): string | undefined {
  const changesPath = ({ paths }: CommitInfo): boolean => paths.includes(path);
  const isManual = [...ownSide, ...otherSide].some(
    (commit) => changesPath(commit) && commit.actors.length === 0,
  );
  return isManual ? undefined : (ownSide.findLast(changesPath) ?? ownSide.at(-1))?.actors[0];
}
