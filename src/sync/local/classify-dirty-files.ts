import { getBaseName, type Path } from '../../core/path.ts';
import { ABSENT } from '../../core/version.ts';
import type { CommitId } from '../../git/repo.ts';
import { OUTSIDE_ACTOR } from '../../guard/events.ts';
import type { PathClass } from '../../paths/classifier.ts';
import type { SyncContext } from '../context/sync-context.ts';
import { getDiskVersion } from '../model/path-state.ts';
import type { FileStat } from '../ports.ts';
import type { Privacy } from '../privacy/privacy.ts';

/** How an ignore rule may have gone: by a whole-tree Git command, or by a user's own edit. */
export type IgnoreRuleChange = 'git' | 'user';

/** Lists the files that a reset or a removed ignore rule made dirty without writing them. */
export async function classifyDirtyFiles(
  context: SyncContext & { readonly privacy: Privacy },
  previousHead: CommitId | null,
  ruleChange: IgnoreRuleChange | undefined,
): Promise<void> {
  const { paths, repo, files, guard, guardEvents, repoState, privacy } = context;
  const { sequence } = guardEvents;
  const moved = new Set(
    previousHead === null || previousHead === repoState.head
      ? []
      : await repo.diff(previousHead, repoState.head),
  );
  const hasGitChangedRules =
    ruleChange === 'git' || [...moved].some((path) => getBaseName(path) === '.gitignore');
  const isUnknown = (path: Path): boolean => {
    const state = paths.get(path);
    return (
      !paths.findInherited('unread', path) && !state.local && !state.pending && getDiskVersion(state) === null
    );
  };
  const scope = ruleChange || hasGitChangedRules ? undefined : [...moved].filter(isUnknown);
  if (scope?.length === 0) return;
  const dirty = (await repo.listDirtyPaths(scope)).filter(isUnknown);
  const classifications = await guard.classifyPaths(dirty);
  const stats = await Promise.all(dirty.map((path) => files.stat(path)));
  const unchanged = new Set(await guard.filterUnchangedSince(dirty, sequence));
  for (const [index, path] of dirty.entries()) {
    const { class: pathClass, tracked } = classifications[index]!;
    if (pathClass === 'local') continue;
    // The rules may be a peer's or an old branch's, so nobody here chose to share the file.
    if (hasGitChangedRules && !tracked && !moved.has(path))
      privacy.restrictPath(path, { code: 'unignored-by-git' });
    if (unchanged.has(path) && isUnknown(path)) listDirtyFile(context, path, pathClass, stats[index]!, false);
  }
}

/** Lists a dirty file that Hive did not see being saved: as withheld if it is private, and otherwise as a baseline. */
export function listDirtyFile(
  { paths, privacy }: SyncContext & { readonly privacy: Privacy },
  path: Path,
  pathClass: PathClass,
  stat: FileStat | null,
  isInterrupted: boolean,
): void {
  if (stat && pathClass === 'secret') privacy.restrictPath(path, { code: 'secret-name' });
  const reason = stat && privacy.getRestriction(path);
  const statFingerprint = stat?.fingerprint ?? ABSENT;
  paths.dispatch(
    path,
    reason
      ? { type: 'withheld', actor: OUTSIDE_ACTOR, reason }
      : { type: 'baseline-found', statFingerprint, isInterrupted },
  );
}
