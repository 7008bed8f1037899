import type { Path } from '../core/path.ts';
import type { CommitFile, CommitId, ProgressCallback } from './repo.ts';
import { stageFiles } from './stage.ts';
import { type TreeEdits, type Tree, withTree } from './trees.ts';
import type { Worktree } from './worktree.ts';

// A signing program may block indefinitely on a passphrase prompt.
const SIGNING_TIMEOUT_MS = 60_000;

export async function commitTree(
  { git, configCache }: Worktree,
  tree: string,
  parents: readonly CommitId[],
  message: string,
  author?: NodeJS.ProcessEnv,
): Promise<CommitId> {
  // Unlike `git commit`, `commit-tree` ignores `commit.gpgSign`.
  const signOptions = (await configCache.read()).config.getBoolean('commit.gpgSign') ? ['-S'] : [];
  const args = ['commit-tree', ...signOptions, ...parents.flatMap((id) => ['-p', id]), tree];
  const [id] = await git.readWords(args, {
    input: Buffer.from(`${message.replaceAll('\0', '').trimEnd()}\n`),
    env: author,
    timeoutMs: SIGNING_TIMEOUT_MS,
  });
  return id!;
}

export function buildCommit(
  worktree: Worktree,
  parent: CommitId | null,
  files: readonly CommitFile[],
  message: string,
  onProgress?: ProgressCallback,
): Promise<CommitId | null> {
  return commitEdits(worktree, parent, message, (tree) => stageFiles(worktree, tree, files, onProgress));
}

export async function pickPaths(
  worktree: Worktree,
  parent: CommitId | null,
  source: CommitId,
  paths: readonly Path[],
  message: string,
): Promise<CommitId | null> {
  return commitEdits(worktree, parent, message, () =>
    withTree(worktree, source, (tree) => tree.getEntries(paths)),
  );
}

async function commitEdits(
  worktree: Worktree,
  parent: CommitId | null,
  message: string,
  computeEdits: (tree: Tree) => Promise<TreeEdits>,
): Promise<CommitId | null> {
  const id = await withTree(worktree, parent, async (tree) => tree.write(await computeEdits(tree)));
  return id && commitTree(worktree, id, parent ? [parent] : [], message);
}
