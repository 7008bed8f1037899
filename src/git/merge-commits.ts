import { getAncestors, collectAncestors } from '../core/ancestors.ts';
import { type TreeEntry, isFile, isSameEntry } from '../core/git-tree.ts';
import { isPackageLockFile } from '../core/lock-files.ts';
import type { Path } from '../core/path.ts';
import { type Change, diffCommits } from './changes.ts';
import { commitTree } from './commits.ts';
import { GitError } from './git-error.ts';
import type { CommitId, MergeResult, Repo } from './repo.ts';
import { withTree } from './trees.ts';
import { getEmptyTreeId, type Worktree } from './worktree.ts';

type MergePlan = Parameters<Repo['merge']>[0];

/** The output of `git merge-tree`. Conflicted files contain conflict markers. */
interface MergeTreeResult {
  readonly tree: string;
  readonly isClean: boolean;
  readonly conflicted: ReadonlySet<Path>;
}

export async function merge(worktree: Worktree, plan: MergePlan): Promise<MergeResult> {
  const { tree, conflicts } = await mergeTrees(worktree, plan);
  const { message, author } =
    'like' in plan.describe
      ? await readCommitMetadata(worktree, plan.describe.like)
      : { message: plan.describe.message, author: undefined };
  const commit = await commitTree(worktree, tree, plan.parents, message, author);
  const changed = (await diffCommits(worktree, plan.ours, commit)).map(({ path }) => path);
  return { commit, conflicts, changed };
}

/**
 * Uses Git's result if it is clean. Otherwise rebuilds the tree path by path on `ours`, because reverting
 * conflicts in Git's result could drop a file that Git renamed.
 */
async function mergeTrees(worktree: Worktree, plan: MergePlan): Promise<{ tree: string; conflicts: Path[] }> {
  const [gitResult, ourChanges, theirChanges] = await Promise.all([
    runMergeTree(worktree, plan),
    diffCommits(worktree, plan.base, plan.ours),
    diffCommits(worktree, plan.base, plan.theirs),
  ]);
  const ours = new Map(ourChanges.map(({ path, after }) => [path, after]));
  const incomingChanges = theirChanges.filter(
    ({ path, after }) => !ours.has(path) || !isSameEntry(ours.get(path), after),
  );
  const overlappingPaths = incomingChanges.map(({ path }) => path).filter((path) => ours.has(path));
  if (gitResult.isClean && !overlappingPaths.some(isPackageLockFile))
    return { tree: gitResult.tree, conflicts: [] };

  const merged = await withTree(worktree, gitResult.tree, (tree) => tree.getEntries(overlappingPaths));
  const ourDirectories = collectAncestors(ourChanges.flatMap(({ path, after }) => (after ? path : [])));
  const resolveChange = ({ path, after }: Change): TreeEntry | null | 'conflict' => {
    if (after && (ourDirectories.has(path) || getAncestors(path).some((directory) => ours.get(directory))))
      return 'conflict';
    if (!ours.has(path)) return after;
    const result = merged.get(path);
    const mergesByLine = isFile(after) && isFile(ours.get(path)) && !isPackageLockFile(path);
    return mergesByLine && result && !gitResult.conflicted.has(path) ? result : 'conflict';
  };
  const edits = new Map<Path, TreeEntry | null>();
  const conflicts: Path[] = [];
  for (const change of incomingChanges) {
    const resolution = resolveChange(change);
    if (resolution === 'conflict') conflicts.push(change.path);
    else edits.set(change.path, resolution);
  }
  const tree = await withTree(worktree, plan.ours, (tree) => tree.write(edits));
  return { tree: tree ?? `${plan.ours}^{tree}`, conflicts };
}

/** Before Git 2.40 `merge-tree` has no `--merge-base`, so both sides get `base` as a temporary parent. */
async function runMergeTree(worktree: Worktree, { base, ours, theirs }: MergePlan): Promise<MergeTreeResult> {
  const { git } = worktree;
  const createTemporaryCommit = async (source: string, ...parent: string[]): Promise<CommitId> =>
    (await git.readWords(['commit-tree', '-m', 'merge input', ...parent, `${source}^{tree}`]))[0]!;
  const root = await createTemporaryCommit(base ?? getEmptyTreeId(worktree));
  const sides = await Promise.all([ours, theirs].map((side) => createTemporaryCommit(side, '-p', root)));
  const { status, stdout, stderr } = await git.tryRun(
    ['merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', ...sides],
    { config: ['merge.directoryRenames=false'] },
  );
  const [tree, ...conflicted] = stdout.toString('latin1').split('\0');
  if (!tree || (status !== 0 && status !== 1)) throw new GitError('merge-tree', stderr);
  return { tree, isClean: status === 0, conflicted: new Set(conflicted) };
}

async function readCommitMetadata(
  { git }: Worktree,
  commit: CommitId,
): Promise<{ message: string; author: NodeJS.ProcessEnv }> {
  const format = ['--no-commit-header', '--date=raw', '--format=%an%x00%ae%x00%ad%x00%B'];
  const text = (await git.readBytes(['rev-list', '--max-count=1', ...format, commit, '--'])).toString();
  const [name, email, date, message = ''] = text.split('\0');
  return { message, author: { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` } };
}
