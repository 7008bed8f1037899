import type { Version } from '../../core/version.ts';
import { getDiskVersion, isHeldBack, isRetired, type PathState, type UnreadChange } from './path-state.ts';

export interface ReadResult {
  readonly source: UnreadChange['source'];
  /** The file differs from HEAD, or is staged. */
  readonly isDirty: boolean;
  readonly version: Version;
  readonly headVersion: Version;
}

export type ReadPlan = 'unchanged' | 'matches-head' | 'matches-synced' | 'baseline' | 'save';

/** Decides what a file is, whose content the guard did not capture. */
export function planRead(state: PathState, { source, isDirty, version, headVersion }: ReadResult): ReadPlan {
  const { local, synced, baseline } = state;
  const diskVersion = getDiskVersion(state);
  const isSyncedUncommitted = synced !== undefined && !isRetired(synced);
  if (isHeldBack(state) && isSyncedUncommitted && version === synced.version) return 'matches-synced';
  if (version === diskVersion) return !isDirty && version === headVersion ? 'matches-head' : 'unchanged';
  // The save stayed behind in a commit on a detached HEAD, so the switch reverts nothing that the team has.
  const isLeftBehind = source === 'switch' && local?.kind !== 'sent';
  if (!isDirty)
    return (diskVersion === null || isLeftBehind) && !isSyncedUncommitted ? 'matches-head' : 'save';
  if (source === 'mount') return 'save';
  // Only a direct save publishes a baseline. What Git or an external edit leaves may be the baseline again.
  if (local?.kind === 'baseline' || baseline?.mayReturn) return 'baseline';
  // A switch makes no work of its own: this one was interrupted, and left the other branch's file.
  return source === 'switch' && diskVersion === null && !local ? 'baseline' : 'save';
}
