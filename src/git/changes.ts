import { join } from 'node:path';
import type { TreeEntry } from '../core/git-tree.ts';
import type { Path } from '../core/path.ts';
import type { CommitId, CommitInfo } from './repo.ts';
import { joinLines } from './run-git.ts';
import { getEmptyTreeId, type Worktree } from './worktree.ts';

export interface Change {
  readonly path: Path;
  readonly before: TreeEntry | null;
  readonly after: TreeEntry | null;
}

const RAW_DIFF_OPTIONS = ['-z', '--raw', '--no-abbrev', '--no-renames', '--ignore-submodules=none'];

/** Returns the files and submodules that differ between `from` and `to`, each a commit or tree. */
export async function diffCommits(
  worktree: Worktree,
  from: string | null,
  to: string | null,
  { includeTrees = false } = {},
): Promise<Change[]> {
  if (from === to) return [];
  const sides = [from, to].map((side) => side ?? getEmptyTreeId(worktree));
  return (await diffTree(worktree, [...(includeTrees ? ['-t'] : []), ...sides, '--'])).get('')!;
}

/** Returns the index entries that are added, deleted or type-changed relative to `commit`. */
export async function listStagedChanges({ git }: Worktree, commit: CommitId): Promise<Change[]> {
  return parseRawDiff(
    await git.readRecords(['diff-index', '--cached', ...RAW_DIFF_OPTIONS, '--diff-filter=ADT', commit, '--']),
  ).get('')!;
}

/** Returns each commit's changes against its parent. Merge commits are omitted. */
export async function diffEachCommit(
  worktree: Worktree,
  commits: readonly CommitId[],
): Promise<Map<CommitId, Change[]>> {
  if (commits.length === 0) return new Map();
  return diffTree(worktree, ['--root', '--stdin'], joinLines(commits));
}

async function diffTree(
  { git, gitDir }: Worktree,
  args: readonly string[],
  input = '',
): Promise<Map<CommitId, Change[]>> {
  // Otherwise `diff-tree` loads the whole index for attributes that `--raw` does not use.
  const env = { GIT_INDEX_FILE: join(gitDir, 'hive', 'no-index') };
  return parseRawDiff(
    await git.readRecords(['diff-tree', '-r', ...RAW_DIFF_OPTIONS, ...args], { input, env }),
  );
}

/**
 * A change is a `:mode mode id id status` record followed by a path. Any other record is the commit id of the
 * changes after it.
 */
function parseRawDiff(records: readonly string[]): Map<CommitId, Change[]> {
  let changes: Change[] = [];
  const byCommit = new Map([['', changes]]);
  for (let index = 0; index < records.length; index++) {
    const record = records[index]!;
    if (record.startsWith(':')) {
      const [oldMode, newMode, oldId, newId] = record.slice(1).split(' ');
      changes.push({
        path: records[++index]!,
        before: parseEntry(oldMode!, oldId!),
        after: parseEntry(newMode!, newId!),
      });
    } else {
      byCommit.set(record, (changes = []));
    }
  }
  return byCommit;
}

function parseEntry(mode: string, id: string): TreeEntry | null {
  return mode === '000000' ? null : { mode: mode.replace(/^0/, ''), id };
}

/** Returns the changes at paths where a merge commit differs from all of its parents. */
export async function diffMergeCommit(
  worktree: Worktree,
  { id, parents: [first, ...others] }: CommitInfo,
): Promise<Change[]> {
  let changes = await diffCommits(worktree, first!, id);
  for (const parent of others) {
    const differing = new Set((await diffCommits(worktree, parent, id)).map(({ path }) => path));
    changes = changes.filter(({ path }) => differing.has(path));
  }
  return changes;
}
