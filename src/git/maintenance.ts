import { Config } from './config.ts';
import { removeStaleTempDirectories } from './temp-directory.ts';
import type { Worktree } from './worktree.ts';

/** Git's default. A shorter `gc.pruneExpire` could prune a commit that is built but not yet referenced. */
const MIN_PRUNE_EXPIRY_MS = 14 * 24 * 60 * 60 * 1000;

export async function runMaintenance(worktree: Worktree): Promise<void> {
  await removeStaleTempDirectories(worktree);
  const { git } = worktree;
  if (!(await Config.read(git)).getBoolean('maintenance.auto', true)) return;
  // A longer expiry is preserved: other repos may use unreachable objects through alternates.
  const expiry = await git.queryLine(['config', '--type=expiry-date', 'gc.pruneExpire']);
  const isExpiryTooShort = Number(expiry) * 1000 > Date.now() - MIN_PRUNE_EXPIRY_MS;
  const config = ['gc.autoDetach=false', 'gc.worktreePruneExpire=never'];
  if (isExpiryTooShort) config.push('gc.pruneExpire=2.weeks.ago');
  await git.run(['gc', '--auto', '--quiet'], { config });
}
