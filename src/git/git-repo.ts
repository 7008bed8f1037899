import { readAddedFiles } from './added-files.ts';
import { isBusy } from './busy.ts';
import { diffCommits } from './changes.ts';
import { checkout, runCleanFilter, findPathsInCommit } from './checkout.ts';
import { buildCommit, pickPaths } from './commits.ts';
import { Filters } from './filters.ts';
import { listBranches, type HeadStateReader } from './head-state.ts';
import { listCommits, listUnpushedCommits, readCommitMessages, buildRevisionRange } from './history.ts';
import { merge } from './merge-commits.ts';
import { moveHead } from './move-head.ts';
import { hasCommit, pack, unpack } from './packs.ts';
import { push } from './push.ts';
import type { Repo } from './repo.ts';
import { findSparseExcluded } from './sparse.ts';
import { prewriteBlob } from './stage.ts';
import { listDirtyPaths, listTrackedPaths } from './status.ts';
import { withTempDirectory } from './temp-directory.ts';
import { fetchUpstream, getUpstream } from './upstream.ts';
import type { Worktree } from './worktree.ts';

export function createGitRepo(worktree: Worktree, headReader: HeadStateReader): Repo {
  const { git } = worktree;
  const filters = new Filters(worktree);
  return {
    getHeadState: () => headReader.read(),
    listBranches: () => listBranches(worktree),
    isBusy: () => isBusy(worktree),
    listTrackedPaths: async () => listTrackedPaths(worktree, (await headReader.readHead()).head),
    findSkipWorktreePaths: async (paths) => [...(await worktree.index.findFlaggedEntries(paths)).keys()],
    listDirtyPaths: (scope) => listDirtyPaths(worktree, scope),
    writeIndexTree: () => withTempDirectory(worktree, (directory) => worktree.index.writeTree(directory)),
    checkout: (...args) => checkout(worktree, ...args),
    runCleanFilter: (...args) => runCleanFilter(worktree, ...args),
    findMissingFilterPaths: (paths) => filters.findMissingFilterPaths(paths),
    getRedactingFilters: (paths) => filters.getRedactingFilters(paths),
    listRedactedFiles: () => filters.listRedactedFiles(),
    findPathsInCommit: (commit, paths) => findPathsInCommit(worktree, commit, paths),
    diff: async (from, to) => (await diffCommits(worktree, from, to)).map(({ path }) => path),
    findSparseExcluded: (paths) => findSparseExcluded(worktree, paths),
    prewriteBlob: (head, file) => prewriteBlob(worktree, head, file),
    buildCommit: (...args) => buildCommit(worktree, ...args),
    moveHead: (branch, from, to, alsoReset) => moveHead(worktree, branch, from, to, alsoReset),
    hasCommit: (commit) => hasCommit(worktree, commit),
    isAncestor: async (ancestor, descendant) =>
      (await git.queryLine(['merge-base', '--is-ancestor', ancestor, descendant])) !== null,
    findMergeBase: (a, b) => git.queryLine(['merge-base', a, b]),
    listRootCommits: (commit) => git.readWords(['rev-list', '--max-parents=0', commit, '--']),
    listCommits: (exclude, to, limit) => listCommits(worktree, buildRevisionRange(exclude, to), limit),
    listUnpushedCommits: (...args) => listUnpushedCommits(worktree, ...args),
    readCommitMessages: (commits) => readCommitMessages(worktree, commits),
    hasStash: async () => (await git.queryLine(['show-ref', '--verify', '--quiet', 'refs/stash'])) !== null,
    merge: (plan) => merge(worktree, plan),
    pickPaths: (parent, source, paths, message) => pickPaths(worktree, parent, source, paths, message),
    retainCommit: async (commit) => void (await git.run(['update-ref', `refs/hive/kept/${commit}`, commit])),
    readAddedFiles: (commits) => readAddedFiles(worktree, commits),
    pack: (to, haves, comparedTo) => pack(worktree, to, haves, comparedTo),
    unpack: (bytes) => unpack(worktree, bytes),
    getUpstream: (branch) => getUpstream(worktree, branch),
    fetchUpstream: (branch) => fetchUpstream(worktree, branch),
    push: (branch, commit) => push(worktree, branch, commit),
  };
}
