import { isSecretPath } from '../../src/paths/names.ts';
import { commitNow } from '../../src/sync/commands/commit.ts';
import { diffTrees, mergeTrees, copyFilesToTree } from './commit-graph.js';
import { BRANCH_ONLY, DETACHED_ONLY, isPrivatePath, SECRET } from './privacy.js';
import { MAIN_BRANCH } from './repo.js';
import { getLines } from './text.js';

function listDirtySharedPaths({ repo }) {
  return repo.listDirtyPaths().filter((path) => !isPrivatePath(path));
}

function commitManually({ machine, simulation }, getParents) {
  const { repo, disk, openFiles } = machine;
  const parents = getParents(simulation.commits.get(repo.head));
  const isCommittable = (path) =>
    !isSecretPath(path) && !openFiles.has(path) && !getLines(disk.capture(path).content).includes(SECRET);
  if (parents.length === 0 || repo.operation) return;
  const paths = listDirtySharedPaths(machine).filter(isCommittable);
  repo.head = repo.commit(
    copyFilesToTree(repo.getTree(repo.head), paths, disk.files),
    parents,
    'Manual commit',
  );
  repo.staged.clear();
  simulation.trace(`${machine.name}: manual commit ${repo.head} of ${paths}`);
}

function runGitCommit(shell) {
  return shell.git('git commit', () => commitManually(shell, ({ id }) => [id]));
}

/** Returns the dirty paths that are in HEAD or the index. */
function listDirtyTrackedPaths(repo) {
  return repo.listDirtyPaths().filter((path) => repo.getTree(repo.head).has(path) || repo.staged.has(path));
}

/** Checks out `branch`, or detaches HEAD if it is null. Does nothing unless the worktree is clean. */
function switchBranch(shell, branch) {
  const { machine } = shell;
  const { repo, busyActors } = machine;
  return shell.runWholeTreeGit('git switch', 'switch', () => {
    const isLeavingMain = repo.branch === MAIN_BRANCH;
    if (repo.operation || listDirtySharedPaths(machine).length > 0) return undefined;
    if (isLeavingMain && busyActors.size > 1) return undefined;
    const head = repo.branches.get(branch) ?? repo.head;
    return {
      paths: repo.diff(repo.head, head),
      tree: repo.getTree(head),
      updateRepo() {
        repo.switchBranch(branch, head);
        machine.sideBranchActor = isLeavingMain ? shell.actor : undefined;
      },
    };
  });
}

export async function returnToMainBranch(shell) {
  if (listDirtySharedPaths(shell.machine).length > 0) await runGitCommit(shell);
  await switchBranch(shell, MAIN_BRANCH);
}

/** Appends `marker` to files on `branch`, so that the checks can detect those edits elsewhere. */
async function workOnSideBranch(shell, branch, marker) {
  const { machine, random, services, actor } = shell;
  await switchBranch(shell, branch);
  if (machine.sideBranchActor !== actor) return;
  for (let editCount = random.drawInteger(3); editCount > 0; editCount--) {
    await shell.sleepRandom(2000);
    await shell.edit(shell.pickFile(), (lines) => [...lines, marker]);
    if (random.drawBoolean(0.3)) await (branch ? commitNow(services, actor, []) : runGitCommit(shell));
  }
  await shell.sleepRandom(4000);
  await returnToMainBranch(shell);
}

function resetHard(shell) {
  const { machine, simulation, random, disk } = shell;
  const { repo } = machine;
  const targetsParent = random.drawBoolean(0.5);
  return shell.runWholeTreeGit('git reset --hard', 'whole-tree', () => {
    const head = targetsParent ? simulation.commits.get(repo.head).parents[0] : repo.head;
    if (!head || repo.operation) return undefined;
    const paths = [...new Set([...listDirtyTrackedPaths(repo), ...repo.diff(repo.head, head)])];
    return {
      paths,
      tree: repo.getTree(head),
      updateRepo() {
        // The user discards this machine's edits. Another machine's must survive or be reported.
        const lines = paths.flatMap((path) => getLines(disk.capture(path).content));
        const retained = paths.flatMap((path) => getLines(repo.getTree(head).get(path)?.content));
        const isLocal = (line) => simulation.tokens.authors.get(line)?.endsWith(`@${machine.name}`);
        simulation.tokens.recordIntentionalRemoval(
          lines.filter((line) => isLocal(line) && !retained.includes(line)),
        );
        repo.head = head;
        repo.staged.clear();
      },
    };
  });
}

function resetToParent(shell, mode) {
  const { repo } = shell.machine;
  return shell.git(`git reset --${mode} HEAD~`, () => {
    const [parent] = shell.simulation.commits.get(repo.head).parents;
    if (!parent || repo.operation) return;
    // Lines that the dropped commit deleted return if a peer's later commit is rebased onto its parent.
    for (const path of repo.diff(repo.head, parent))
      shell.simulation.tokens.recordRestored(
        ...[repo.head, parent].map((id) => getLines(repo.getTree(id).get(path)?.content)),
      );
    if (mode === 'mixed') repo.staged.clear();
    else
      for (const path of repo.diff(repo.head, parent))
        if (!repo.staged.has(path)) repo.staged.set(path, repo.getTree(repo.head).get(path));
    repo.head = parent;
  });
}

async function stashAndPop(shell) {
  const { machine, disk } = shell;
  const { repo } = machine;
  await shell.runWholeTreeGit('git stash', 'switch', () => {
    const [base, paths] = [repo.getTree(repo.head), listDirtyTrackedPaths(repo)];
    if (repo.operation || paths.length === 0) return undefined;
    return {
      paths,
      tree: base,
      updateRepo() {
        repo.stashes.push({ base, tree: copyFilesToTree(base, paths, disk.files) });
        repo.staged.clear();
      },
    };
  });
  await shell.sleepRandom(4000);
  await shell.runWholeTreeGit('git stash pop', 'whole-tree', () => {
    const stash = repo.stashes.at(-1);
    if (!stash || repo.operation) return undefined;
    const headTree = repo.getTree(repo.head);
    const { tree, conflicts } = mergeTrees(stash.base, headTree, stash.tree);
    const paths = diffTrees(headTree, tree);
    // Conflict markers are not modelled: the entry stays in the stash.
    if (conflicts.length > 0 || repo.listDirtyPaths(paths).length > 0) return undefined;
    return {
      paths,
      tree,
      updateRepo() {
        // If a peer has committed the stashed lines, the pop changes nothing, and their removal by the stash stands.
        for (const path of diffTrees(stash.base, stash.tree).filter((other) => !paths.includes(other))) {
          const [before, after] = [stash.base, stash.tree].map((side) => getLines(side.get(path)?.content));
          shell.simulation.tokens.recordIntentionalRemoval(after.filter((line) => !before.includes(line)));
        }
        repo.stashes.pop();
      },
    };
  });
}

export const GIT_ACTIONS = {
  gitCommit: runGitCommit,
  amend: (shell) => shell.git('git commit --amend', () => commitManually(shell, ({ parents }) => parents)),
  switchBranch: (shell) => workOnSideBranch(shell, `side-${shell.simulation.newId()}`, BRANCH_ONLY),
  detachHead: (shell) => workOnSideBranch(shell, null, DETACHED_ONLY),
  stash: stashAndPop,
  resetHard,
  resetSoft: (shell) => resetToParent(shell, 'soft'),
  resetMixed: (shell) => resetToParent(shell, 'mixed'),

  async bisect(shell) {
    const { repo } = shell.machine;
    await shell.git('git bisect start', () => (repo.operation = 'a bisection'));
    await shell.process.runAfter(shell.random.pickLogUniform(100, 12_000));
    await shell.git('git bisect reset', () => (repo.operation = null));
  },
};
