import { isFile } from '../core/git-tree.ts';
import { diffEachCommit, diffMergeCommit } from './changes.ts';
import { ObjectReader } from './object-reader.ts';
import type { CommitInfo, Repo } from './repo.ts';
import type { Worktree } from './worktree.ts';

export async function* readAddedFiles(
  worktree: Worktree,
  commits: readonly CommitInfo[],
): ReturnType<Repo['readAddedFiles']> {
  const changes = await diffEachCommit(
    worktree,
    commits.map(({ id }) => id),
  );
  const objects = new ObjectReader(worktree.git);
  try {
    for (const commit of commits) {
      const commitChanges =
        commit.parents.length > 1 ? await diffMergeCommit(worktree, commit) : changes.get(commit.id);
      for (const { path, before, after } of commitChanges ?? []) {
        if (!isFile(after)) continue;
        const { bytes } = await objects.read(after.id);
        const previous = isFile(before) ? (await objects.read(before.id)).bytes : null;
        yield { commit: commit.id, path, bytes, previous };
      }
    }
  } finally {
    objects.close();
  }
}
