import { isUtf8 } from 'node:buffer';
import { MAX_NAME_CHARS } from '../core/limits.ts';
import { type Path, pathToText } from '../core/path.ts';
import { diffEachCommit } from './changes.ts';
import { GitError } from './git-error.ts';
import type { CommitId, CommitInfo } from './repo.ts';
import { joinLines } from './run-git.ts';
import type { Worktree } from './worktree.ts';

const LOG_FORMAT = '%H%x00%P%x00%s%x00%(trailers:key=Hive-Actor,valueonly,unfold)%x00';

export function buildRevisionRange(exclude: CommitId | null, to: CommitId): string[] {
  return exclude ? [to, `^${exclude}`] : [to];
}

/** Returns the commits in `range` in topological order, parents first. */
export async function listCommits(
  worktree: Worktree,
  range: readonly string[],
  limit = -1,
): Promise<CommitInfo[]> {
  const options = [
    '--topo-order',
    '--reverse',
    `--max-count=${limit}`,
    '--no-commit-header',
    `--format=${LOG_FORMAT}`,
  ];
  const text = (await worktree.git.readBytes(['rev-list', ...options, ...range, '--'])).toString();
  const rows = [...text.matchAll(/(\w+)\0([^\0]*)\0([^\0]*)\0([^\0]*)\0/g)];
  const changes = await diffEachCommit(
    worktree,
    rows.map(([, id]) => id!),
  );
  return rows.map(([, id, parents, subject, actors]) => ({
    id: id!,
    parents: parents!.split(' ').filter(Boolean),
    subject: subject!,
    // Trailers are untrusted, and the host rejects actor names longer than MAX_NAME_CHARS.
    actors: actors!
      .split('\n')
      .filter(Boolean)
      .map((actor) => actor.slice(0, MAX_NAME_CHARS)),
    paths: changes.get(id!)?.map(({ path }) => path) ?? [],
  }));
}

export function listUnpushedCommits(
  worktree: Worktree,
  to: CommitId,
  limit: number,
  excluded: readonly CommitId[] = [],
): Promise<CommitInfo[]> {
  // `--ignore-missing` applies only to later arguments, so a missing `to` is still an error.
  return listCommits(worktree, [to, '--ignore-missing', '--not', '--remotes', ...excluded], limit);
}

export async function readCommitMessages({ git }: Worktree, commits: readonly CommitId[]): Promise<string[]> {
  if (commits.length === 0) return [];
  const args = ['rev-list', '--no-walk', '--no-commit-header', '--format=%H%x00%B%x00', '--stdin'];
  const text = (await git.readBytes(args, { input: joinLines(commits) })).toString();
  // Git sorts and deduplicates the commits.
  const messages = new Map([...text.matchAll(/(\w+)\0([^\0]*)\0/g)].map(([, id, message]) => [id, message]));
  return commits.map((commit) => {
    const message = messages.get(commit);
    if (message === undefined) throw new GitError('rev-list', `${commit} is not a commit id`);
    return message;
  });
}

/** Returns the commits in any ref or reflog that change `path` or a descendant, newest first. */
export async function listCommitsForPath(worktree: Worktree, path: Path): Promise<CommitId[]> {
  const listAllArgs = ['rev-list', '--all', '--reflog', '--full-history'];
  // Arguments must be UTF-8. Stdin accepts any byte but a line break, which is matched with `?`.
  if (isUtf8(Buffer.from(path, 'latin1')))
    return worktree.git.readWords([...listAllArgs, '--', pathToText(path) || '.']);
  const pattern = path.replace(/[\\*?[]/g, '\\$&').replace(/[\r\n]/g, '?');
  return worktree.git.readWords([...listAllArgs, '--stdin'], {
    input: `--\n:(top)${pattern}\n`,
    env: { GIT_LITERAL_PATHSPECS: '0' },
  });
}
