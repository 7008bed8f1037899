import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '../core/errors.ts';
import { Config } from './config.ts';
import { GitError } from './git-error.ts';
import type { CommitId } from './repo.ts';
import { withTempDirectory } from './temp-directory.ts';
import type { Worktree } from './worktree.ts';

const PUSH_TIMEOUT_MS = 300_000;
/**
 * The only hook in a temporary `core.hooksPath`. It runs the repo's pre-push hook, which Git LFS uploads
 * from, without Hive's overrides.
 */
const PRE_PUSH_HOOK = `#!/bin/sh
unset GIT_CONFIG_PARAMETERS GIT_LITERAL_PATHSPECS
hook=$(git rev-parse --path-format=absolute --git-path hooks)/pre-push
test ! -x "$hook" || exec "$hook" "$@" >&2
`;

export async function push(
  worktree: Worktree,
  branch: string,
  commit: CommitId,
): Promise<'pushed' | 'behind'> {
  const { git } = worktree;
  const config = await Config.read(git);
  const { remote, ref } = resolvePushTarget(config, branch);
  const options = ['--porcelain', '--no-follow-tags', '--no-recurse-submodules'];
  const { status, stdout, stderr } = await withTempDirectory(worktree, async (hooks) => {
    await writeFile(join(hooks, 'pre-push'), PRE_PUSH_HOOK, { mode: 0o700 });
    return git.tryRun(['push', ...options, '--', remote, `${commit}:${ref}`], {
      config: [`core.hooksPath=${hooks}`],
      timeoutMs: PUSH_TIMEOUT_MS,
    });
  });
  if (/\[rejected\] \((fetch first|non-fast-forward)\)/.test(stdout.toString())) return 'behind';
  if (status !== 0)
    throw new GitError('push', stderr + (/\[remote rejected\].*/.exec(stdout.toString())?.[0] ?? ''));
  if (!config.getString(`branch.${branch}.merge`)) {
    await git.run(['config', `branch.${branch}.remote`, remote]);
    await git.run(['config', `branch.${branch}.merge`, ref]);
  }
  return 'pushed';
}

/** Returns the remote and ref that `git push` would update for `branch`. */
function resolvePushTarget(config: Config, branch: string): { remote: string; ref: string } {
  const remotes = Object.keys(config.getByPrefix('remote.')).flatMap(
    (key) => /^(.+)\.url$/.exec(key)?.[1] ?? [],
  );
  const upstreamRemote = config.getString(`branch.${branch}.remote`);
  const remote =
    config.getString(`branch.${branch}.pushRemote`) ??
    config.getString('remote.pushDefault') ??
    upstreamRemote ??
    (remotes.length === 1 ? remotes[0] : remotes.find((name) => name === 'origin'));
  if (!remote || remote === '.') {
    throw new UserError(`${branch} has no remote to push to. Add one with: git remote add origin URL`);
  }
  const localRef = `refs/heads/${branch}`;
  const upstreamRef = config.getString(`branch.${branch}.merge`) ?? localRef;
  const mode = config.getString('push.default');
  if (upstreamRef === localRef || remote !== upstreamRemote || mode === 'current')
    return { remote, ref: localRef };
  if (mode === 'upstream' || mode === 'tracking') return { remote, ref: upstreamRef };
  // A branch created from origin/main tracks it, so pushing to its upstream would update main.
  throw new UserError(
    `${branch} follows ${upstreamRef} of ${remote}, which has another name. To push it under its own, run: git branch --unset-upstream`,
  );
}
