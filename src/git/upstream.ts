import { GitError } from './git-error.ts';
import { resolveRef } from './head-state.ts';
import type { CommitId, Repo } from './repo.ts';
import type { Worktree } from './worktree.ts';

const FETCH_TIMEOUT_MS = 120_000;
const MAX_REFLOG_ENTRIES = 1000;

interface TrackingConfig {
  /** The remote-tracking ref. */
  readonly ref: string;
  readonly name: string;
  readonly remote: string;
  readonly remoteRef: string;
}

/** Returns null if the upstream is a local branch: its commits are unpublished, and may be withheld. */
async function readTrackingConfig({ git }: Worktree, branch: string): Promise<TrackingConfig | null> {
  const format =
    '%(refname)%00%(upstream)%00%(upstream:short)%00%(upstream:remotename)%00%(upstream:remoteref)';
  const row = await git.queryLine([
    'for-each-ref',
    '--count=1',
    `--format=${format}`,
    `refs/heads/${branch}`,
  ]);
  const [localRef, ref, name = '', remote = '', remoteRef = ''] = row?.split('\0') ?? [];
  return localRef === `refs/heads/${branch}` && ref && remote !== '.'
    ? { ref, name, remote, remoteRef }
    : null;
}

export async function getUpstream(worktree: Worktree, branch: string): ReturnType<Repo['getUpstream']> {
  const tracking = await readTrackingConfig(worktree, branch);
  if (!tracking) return null;
  const head = await resolveRef(worktree, tracking.ref);
  const range = head ? `${head}...refs/heads/${branch}` : `refs/heads/${branch}`;
  const [behind, ahead] = await worktree.git.readWords(['rev-list', '--left-right', '--count', range, '--']);
  const forkPoint = head && Number(behind) > 0 ? await findForkPoint(worktree, branch, head) : head;
  return { name: tracking.name, head, forkPoint, ahead: Number(ahead), behind: Number(behind) };
}

/** Returns the newest ancestor of `upstream` that is reachable from any reflog entry of `branch`. */
async function findForkPoint(
  { git }: Worktree,
  branch: string,
  upstream: CommitId,
): Promise<CommitId | null> {
  const ref = `refs/heads/${branch}`;
  const tips = await git.readWords([
    'rev-list',
    '--walk-reflogs',
    `--max-count=${MAX_REFLOG_ENTRIES}`,
    ref,
    '--',
  ]);
  return git.queryLine(['merge-base', upstream, ref, ...tips]);
}

export async function fetchUpstream(worktree: Worktree, branch: string): Promise<void> {
  const tracking = await readTrackingConfig(worktree, branch);
  if (!tracking) return;
  const options = ['--quiet', '--no-tags', '--no-prune', '--no-write-fetch-head', '--no-recurse-submodules'];
  const { status, stderr } = await worktree.git.tryRun(
    [
      'fetch',
      ...options,
      '--no-auto-maintenance',
      '--',
      tracking.remote,
      `+${tracking.remoteRef}:${tracking.ref}`,
    ],
    { timeoutMs: FETCH_TIMEOUT_MS },
  );
  // A branch that does not exist on the remote yet is not an error.
  if (status !== 0 && !stderr.includes("couldn't find remote ref")) throw new GitError('fetch', stderr);
}
