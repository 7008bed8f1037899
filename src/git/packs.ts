import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { TREE_MODE } from '../core/git-tree.ts';
import { MAX_PACK_BYTES, LARGE_FILE_THRESHOLD_BYTES } from '../core/limits.ts';
import { diffCommits } from './changes.ts';
import { OutputTooLongError } from './git-error.ts';
import type { CommitId } from './repo.ts';
import { joinLines } from './run-git.ts';
import { withTempDirectory } from './temp-directory.ts';
import type { Worktree } from './worktree.ts';

/** As in `git fetch`, smaller packs are unpacked to loose objects, which limits the pack count. */
const MIN_OBJECTS_IN_KEPT_PACK = 100;
const OBJECT_COUNT_OFFSET = 8;

/**
 * Git sorts the versions of a file adjacently, so a small window finds those deltas. A larger window
 * dominates the run time.
 */
const FAST_PACK_OPTIONS = ['--window=1', '--compression=1'];

/** Prevents a partial clone from fetching each missing object from its promisor remote. */
export const OFFLINE_ENVIRONMENT = { GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: '' };

export async function hasCommit({ git }: Worktree, commit: CommitId): Promise<boolean> {
  const args = ['rev-list', '--quiet', '--objects', `${commit}^{commit}`, '--not', '--all', '--'];
  return (await git.tryRun(args, { env: OFFLINE_ENVIRONMENT })).status === 0;
}

export async function pack(
  worktree: Worktree,
  to: CommitId,
  haves: readonly CommitId[],
  comparedTo?: CommitId,
): Promise<Uint8Array | null> {
  const { git } = worktree;
  const batchOutput = await git.run(['cat-file', '--batch-check'], {
    input: joinLines(haves),
    env: OFFLINE_ENVIRONMENT,
  });
  const excluded = (batchOutput.match(/^\w+(?= commit )/gm) ?? []).map((id) => `^${id}`);
  const [reachableObjects, comparisonObjects] = await Promise.all([
    git.run(['rev-list', '--objects', '--stdin'], { input: joinLines([to, ...excluded]) }),
    comparedTo ? listComparisonObjects(worktree, comparedTo, to) : [],
  ]);
  try {
    return await git.readBytes(
      ['pack-objects', '--quiet', '--stdout', '--delta-base-offset', ...FAST_PACK_OPTIONS],
      {
        input: reachableObjects + joinLines(comparisonObjects),
        maxBytes: MAX_PACK_BYTES,
      },
    );
  } catch (error) {
    if (error instanceof OutputTooLongError) return null;
    throw error;
  }
}

async function listComparisonObjects(worktree: Worktree, a: CommitId, b: CommitId): Promise<string[]> {
  const [roots, changes] = await Promise.all([
    worktree.git.readWords(['rev-parse', `${a}^{tree}`, `${b}^{tree}`]),
    diffCommits(worktree, a, b, { includeTrees: true }),
  ]);
  const entries = changes.flatMap(({ before, after }) => [before, after]);
  return [a, b, ...roots, ...entries.flatMap((entry) => (entry?.mode === TREE_MODE ? entry.id : []))];
}

export function unpack(worktree: Worktree, pack: Uint8Array): Promise<void> {
  return withTempDirectory(worktree, async (directory) => {
    // Verify outside the object database first, so that an invalid pack adds no objects.
    const file = join(directory, 'incoming.pack');
    await writeFile(file, pack);
    await worktree.git.run(['index-pack', '--fsck-objects', file]);
    const objectCount = new DataView(pack.buffer, pack.byteOffset).getUint32(OBJECT_COUNT_OFFSET);
    // Unpacking would recompress large files.
    const isSmall = objectCount < MIN_OBJECTS_IN_KEPT_PACK && pack.length <= LARGE_FILE_THRESHOLD_BYTES;
    const storeCommand = isSmall ? ['unpack-objects', '-q'] : ['index-pack', '--stdin'];
    await worktree.git.run(storeCommand, { input: pack });
  });
}
