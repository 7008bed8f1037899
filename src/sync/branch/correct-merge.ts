import type { Path } from '../../core/path.ts';
import { ABSENT, type Version } from '../../core/version.ts';
import type { CommitId } from '../../git/repo.ts';
import type { SyncContext } from '../context/sync-context.ts';
import { formatCommitMessage, formatPathList, formatSubject } from '../model/format.ts';
import { isRetired } from '../model/path-state.ts';
import { type OverlayCommitState, planMergeCorrection } from '../model/plan-merge-correction.ts';
import { findLastActor } from '../remote/overlay-applier.ts';
import type { MergedHead } from './merge-or-rebase.ts';

export interface CorrectedHead extends MergedHead {
  /** Paths whose overlay version HEAD holds, and `commit` does not. */
  readonly uncommitted: readonly Path[];
}

/** Returns the synced versions that both heads have taken in. Their states may change at any await, so call it first. */
export function listCommonVersions({ paths, host }: SyncContext): Map<Path, Version> {
  const retired = paths.list('synced', 'committed', 'superseded').filter((path) => !host.overlay.has(path));
  return new Map(retired.map((path) => [path, paths.get(path).synced!.version]));
}

/** Checks Git's merge of HEAD and `hostHead` against the saves that were exchanged since their common commit. */
export async function correctMerge(
  context: SyncContext,
  hostHead: CommitId,
  commonVersions: ReadonlyMap<Path, Version>,
  gitMerge: MergedHead,
): Promise<CorrectedHead> {
  const { repo, contents, provenance } = context;
  const local = context.repoState.head;
  if (local === null) return { ...gitMerge, uncommitted: [] };
  const overlaps = new Map(gitMerge.overlaps.map((overlap) => [overlap.path, overlap]));
  const inBoth = await loadCommonStates(context, local, hostHead, commonVersions);
  const paths = [...new Set([...inBoth.keys(), ...(await listSuspectPaths(context, gitMerge))])];
  const [ours, theirs, merged] = await Promise.all(
    [local, hostHead, gitMerge.commit].map((commit) => contents.loadCommitted(commit, paths)),
  );
  const uncommitted: Path[] = [];
  const fromHost = new Map<Path, Version | undefined>();
  for (const [index, path] of paths.entries()) {
    const state = inBoth.get(path) ?? getOverlayCommitState(context, path);
    if (!state) continue;
    const sides = {
      ours: ours![index]!,
      theirs: theirs![index]!,
      merged: merged![index]!,
      hasOverlap: overlaps.has(path),
    };
    const correction = planMergeCorrection(path, state, sides);
    if (correction !== 'none') overlaps.delete(path);
    if (correction === 'commit-again') uncommitted.push(path);
    if (correction === 'take-host' || correction === 'merge-again')
      fromHost.set(path, correction === 'merge-again' ? state.version : undefined);
  }
  if (fromHost.size === 0) return { commit: gitMerge.commit, overlaps: [...overlaps.values()], uncommitted };

  const commits = await repo.listCommits(hostHead, local);
  const picked = [...fromHost.keys()];
  for (const [path, base] of fromHost)
    if (base) overlaps.set(path, { path, actor: findLastActor(path, commits), base });
  const message = formatCommitMessage(formatSubject(`Update ${formatPathList(picked)}`), [
    ...new Set(picked.map((path) => findLastActor(path, commits))),
  ]);
  const commit = (await repo.pickPaths(gitMerge.commit, hostHead, picked, message)) ?? gitMerge.commit;
  if (commit !== gitMerge.commit) provenance.record(commit, { origin: 'local' });
  // A file from the host replaces a directory here, or the reverse.
  for (const path of await repo.diff(gitMerge.commit, commit))
    if (!fromHost.has(path)) overlaps.set(path, { path, actor: findLastActor(path, commits), base: ABSENT });
  return { commit, overlaps: [...overlaps.values()], uncommitted };
}

/** Returns the other paths that may need a correction. Reading all would be slow, since any may be large. */
async function listSuspectPaths(context: SyncContext, { commit, overlaps }: MergedHead): Promise<Path[]> {
  const { repo, repoState, paths, branchState } = context;
  const filterStage = (stage: OverlayCommitState['stage'], candidates: Iterable<Path>): Path[] =>
    [...candidates].filter((path) => getOverlayCommitState(context, path)?.stage === stage);
  const inHead = new Set(filterStage('in-head', paths.list('synced')));
  const changed = inHead.size > 0 ? await repo.diff(repoState.head, commit) : [];
  return [
    ...overlaps.map(({ path }) => path).filter((path) => paths.get(path).synced),
    ...filterStage('in-host', branchState.aheadPaths),
    ...changed.filter((path) => inHead.has(path)),
  ];
}

async function loadCommonStates(
  { repo, contents, tables, repoState }: SyncContext,
  local: CommitId,
  hostHead: CommitId,
  commonVersions: ReadonlyMap<Path, Version>,
): Promise<Map<Path, OverlayCommitState>> {
  const states = new Map<Path, OverlayCommitState>();
  if (commonVersions.size === 0) return states;
  const mergeBase = await repo.findMergeBase(local, hostHead);
  const lastSynced = tables.lastSyncedHeads.get(repoState.branch!) ?? mergeBase;
  // The host may have accepted an update whose reply was lost.
  const accepted = new Set(lastSynced === mergeBase ? [] : await repo.diff(lastSynced, mergeBase));
  if (accepted.size > 0) for (const path of await repo.diff(mergeBase, local)) accepted.delete(path);
  for (const [path, version] of commonVersions) {
    const content = accepted.has(path) ? undefined : await contents.load(version);
    if (content !== undefined) states.set(path, { stage: 'in-both', version, content });
  }
  return states;
}

function getOverlayCommitState({ paths, host }: SyncContext, path: Path): OverlayCommitState | undefined {
  const { synced, local } = paths.get(path);
  if (!synced || synced.status === 'stray') return undefined;
  const { version } = synced;
  const entry = host.overlay.get(path);
  if (isRetired(synced) && entry?.version === version) return { stage: 'in-head', version };
  if (synced.orphanedAt !== undefined) return undefined;
  return { stage: isRetired(synced) || entry || local ? 'shared' : 'in-host', version };
}
