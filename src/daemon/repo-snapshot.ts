import type { IgnoreSources } from '../core/ignore-sources.ts';
import type { OpenRepo } from '../git/open-repo.ts';
import type { GitStatus } from '../git/status.ts';
import type { GuardSetup } from '../guard/rpc-types.ts';

/** The repo state read from Git before the mount starts serving. */
export interface RepoSnapshot {
  readonly rules: IgnoreSources;
  readonly aliases: Record<string, string>;
  readonly tracked: GuardSetup['tracked'];
  readonly worktreeStatus: GitStatus;
}

export async function readRepoSnapshot(repository: OpenRepo): Promise<RepoSnapshot> {
  const { repo } = repository;
  const [worktreeStatus, tracked, rules, aliases] = await Promise.all([
    repository.readStatus(),
    repo.listTrackedPaths(),
    repository.readIgnoreSources(),
    repository.readAliases(),
    // Warms the cache for the machine's first query.
    repo.getHeadState(),
  ]);
  return { rules, aliases, tracked, worktreeStatus };
}
