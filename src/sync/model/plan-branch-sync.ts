import type { CommitId } from '../../git/repo.ts';

export interface HeadComparison {
  readonly local: CommitId;
  readonly host: CommitId;
  readonly mergeBase: CommitId | null;
  /** The last head that both sides had, and which of the two still descend from it. */
  readonly lastSynced?: {
    readonly commit: CommitId;
    readonly isInLocal: boolean;
    readonly isInHost: boolean;
  };
}

export type BranchPlan =
  /** `replace` publishes a local rewrite. `diverge` needs the user's choice. */
  | { readonly action: 'follow' | 'publish' | 'replace' | 'diverge' }
  /** `merge`: both sides have commits after `base`. `rebase-*`: the other side rewrote history, and this side's commits go on top. */
  | { readonly action: 'merge' | 'rebase-local' | 'rebase-host'; readonly base: CommitId };

/** Decides how two different heads become one. */
export function planBranchSync({ local, host, mergeBase, lastSynced }: HeadComparison): BranchPlan {
  if (lastSynced?.commit === local) return { action: 'follow' };
  if (lastSynced?.commit === host) return { action: lastSynced.isInLocal ? 'publish' : 'replace' };
  if (lastSynced && lastSynced.isInLocal !== lastSynced.isInHost)
    return { action: lastSynced.isInLocal ? 'rebase-local' : 'rebase-host', base: lastSynced.commit };
  if (mergeBase === host) return { action: 'publish' };
  if (mergeBase === local) return { action: 'follow' };
  const areBothRewritten = lastSynced !== undefined && !lastSynced.isInLocal;
  return mergeBase === null || areBothRewritten
    ? { action: 'diverge' }
    : { action: 'merge', base: mergeBase };
}
