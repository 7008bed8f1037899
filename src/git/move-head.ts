import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isFile } from '../core/git-tree.ts';
import { type Path, pathToText } from '../core/path.ts';
import { readIfPresentSync } from '../core/read-if-present.ts';
import { diffCommits } from './changes.ts';
import { GitError } from './git-error.ts';
import { MAX_PATHSPECS, buildPathspec } from './index-entries.ts';
import { MOVE_SCRIPT, WRONG_BRANCH_STATUS } from './move-script.ts';
import { formatIndexInfo } from './private-index.ts';
import type { CommitId } from './repo.ts';
import { joinNulTerminated } from './run-git.ts';
import { findSparseExcluded } from './sparse.ts';
import { withTempDirectory } from './temp-directory.ts';
import { type TreeEdits, withTree } from './trees.ts';
import { type Worktree, getZeroId } from './worktree.ts';

const LOCK_CONTENTION_PATTERN =
  /File exists|cannot overwrite existing|cannot lock ref(erences|.*(but expected|already exists|unable to resolve reference))/;
/** With `core.ignoreStat` enabled, Git would flag each new entry assume-unchanged. */
const IGNORE_STAT_OFF = ['core.ignoreStat=false'];

export async function moveHead(
  worktree: Worktree,
  branch: string,
  from: CommitId | null,
  to: CommitId,
  alsoReset: readonly Path[] = [],
): Promise<boolean> {
  const { git, index, gitDir } = worktree;
  const edits = await computeIndexEdits(worktree, from, to, alsoReset);
  const pathGroups = await groupIndexPaths(worktree, edits);

  return withTempDirectory(worktree, async (directory) => {
    const inputs = Object.entries(pathGroups).map(
      ([name, paths]) => [name, joinNulTerminated(paths)] as const,
    );
    for (const [name, input] of [...inputs, ['entries', formatIndexInfo(worktree, edits)]]) {
      if (input) writeFileSync(join(directory, name), input, 'latin1');
    }
    const env = {
      WORK: directory,
      INDEX: index.file,
      HEAD_FILE: join(gitDir, 'HEAD'),
      REF: `refs/heads/${branch}`,
      FROM: from ?? getZeroId(worktree),
      TO: to,
      REFRESH_ALL: pathGroups.refreshed.length > MAX_PATHSPECS ? 'yes' : '',
    };
    const command = { name: 'update-ref', script: MOVE_SCRIPT, args: buildPathspec(pathGroups.unflagged) };
    const { status, stderr } = await git.tryRun(command, { env, config: IGNORE_STAT_OFF });
    const readOutput = (name: string): string => pathToText(readIfPresentSync(join(directory, name)) ?? '');
    if (status === 0) {
      const [before, after] = readOutput('fingerprints').split('\n');
      if (before && after && pathGroups.skipped.length === 0) index.recordReplacement(before, after);
      return true;
    }
    const errors = readOutput('errors');
    if (status === WRONG_BRANCH_STATUS || LOCK_CONTENTION_PATTERN.test(errors)) return false;
    throw new GitError(command.name, errors || stderr);
  });
}

async function computeIndexEdits(
  worktree: Worktree,
  from: CommitId | null,
  to: CommitId,
  alsoReset: readonly Path[],
): Promise<TreeEdits> {
  const changed = new Map((await diffCommits(worktree, from, to)).map(({ path, after }) => [path, after]));
  const others = alsoReset.filter((path) => !changed.has(path));
  return new Map([...changed, ...(await withTree(worktree, to, (tree) => tree.getEntries(others)))]);
}

/**
 * Entries read from a commit have no flags or stat data. Groups the paths by which they need restored.
 * `unflagged` lists every path if none needs a flag.
 */
async function groupIndexPaths(
  worktree: Worktree,
  edits: TreeEdits,
): Promise<Record<'skipped' | 'assumed' | 'refreshed' | 'unflagged' | 'submodules', Path[]>> {
  const paths = [...edits.keys()].filter((path) => edits.get(path));
  const [flagged, sparseExcluded] = await Promise.all([
    worktree.index.findFlaggedEntries(paths),
    findSparseExcluded(worktree, paths),
  ]);
  const skipped = new Set([...sparseExcluded, ...paths.filter((path) => flagged.get(path)?.skipsWorktree)]);
  const assumed = paths.filter((path) => flagged.get(path)?.isAssumedUnchanged);
  return {
    skipped: [...skipped],
    assumed,
    refreshed: paths.filter((path) => !skipped.has(path) && isFile(edits.get(path))),
    submodules: paths.filter((path) => !skipped.has(path) && !isFile(edits.get(path))),
    unflagged: skipped.size + assumed.length === 0 ? [...edits.keys()] : [],
  };
}
