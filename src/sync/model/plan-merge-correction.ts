import type { Path } from '../../core/path.ts';
import type { Snapshot } from '../../core/snapshot.ts';
import { computeVersion, type Content, type Version } from '../../core/version.ts';
import { mergeContent } from '../../merge/merge-content.ts';

/**
 * Where a path's synced version is.
 * - `in-both`: the local HEAD and the host's head have each taken it in, separately.
 * - `in-head`: the local HEAD has taken it in, and the overlay still holds it.
 * - `in-host`: it has left the overlay, and the local HEAD has not taken it in.
 * - `shared`: the host has it, or a later version.
 */
export type OverlayCommitState =
  | { readonly stage: 'in-both'; readonly version: Version; readonly content: Content | null }
  | { readonly stage: 'in-head' | 'in-host' | 'shared'; readonly version: Version };

/** One path in a merge by Git. With `hasOverlap`, `merged` is the host's side. */
export interface GitMergeResult {
  readonly ours: Snapshot;
  readonly theirs: Snapshot;
  readonly merged: Snapshot;
  readonly hasOverlap: boolean;
}

export type MergeCorrection =
  | 'none'
  /** The content is right, and loses nothing of the local side. */
  | 'no-overlap'
  | 'take-host'
  /** Take the host's side, and merge the file with it from the synced version. */
  | 'merge-again'
  /** The overlay is newer than every commit, so its version must be committed again. */
  | 'commit-again';

/**
 * Git merges from a common commit, but both sides may descend from a later save. Git would then restore a line that
 * the save added and one side removed, or report an overlap where one side only followed the other.
 */
export function planMergeCorrection(
  path: Path,
  state: OverlayCommitState,
  merge: GitMergeResult,
): MergeCorrection {
  const { ours, theirs, merged, hasOverlap } = merge;
  if (state.stage === 'in-both') {
    const expected = mergeContent(path, state.content, theirs.content, ours.content);
    if (expected === 'overlap') return hasOverlap ? 'none' : 'merge-again';
    return computeVersion(expected.merged) === merged.version ? 'no-overlap' : 'merge-again';
  }
  const { stage, version } = state;
  if (merged.version === version) return 'none';
  if (stage === 'in-host' && theirs.version === version) return 'take-host';
  return ours.version === version && (hasOverlap || stage === 'in-head') ? 'commit-again' : 'none';
}
