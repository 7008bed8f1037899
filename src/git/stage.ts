import { availableParallelism } from 'node:os';
import { collectAncestors } from '../core/ancestors.ts';
import { splitIntoBatches } from '../core/batches.ts';
import { type TreeEntry, SUBMODULE_MODE } from '../core/git-tree.ts';
import { isWithin, type Path } from '../core/path.ts';
import type { Content } from '../core/version.ts';
import { findFilesOnDisk } from './disk.ts';
import { addToPrivateIndex, withPrivateIndex } from './private-index.ts';
import type { CommitFile, CommitId, ProgressCallback } from './repo.ts';
import { type StagedEntry, stageContents } from './stage-contents.ts';
import { type TreeEdits, type Tree, withTree } from './trees.ts';
import type { Worktree } from './worktree.ts';

/** Large enough to amortize spawning Git for each batch. */
const FILES_PER_BATCH = 512;
/** Compression dominates the run time, and each Git process uses one core. */
const WORKER_COUNT = Math.min(availableParallelism(), 4);
/** Loading pauses after the file that exceeds this total. */
const MAX_LOADED_BYTES = 32 << 20;

interface LoadedFile {
  readonly path: Path;
  /** Null deletes `path`. Undefined reads it from disk. */
  readonly content: Content | null | undefined;
}

/** Writes the files to the object database as `git add` would on top of `tree`, and returns their entries. */
export async function stageFiles(
  worktree: Worktree,
  tree: Tree,
  files: readonly CommitFile[],
  onProgress?: ProgressCallback,
): Promise<TreeEdits> {
  const filesByPath = new Map(files.map((file) => [file.path, file]));
  const [flagged, paths] = await Promise.all([
    worktree.index.findFlaggedEntries([...filesByPath.keys()]),
    excludeSubmodulePaths(tree, [...filesByPath.keys()]),
  ]);
  // As in `git add`, skip flagged entries: their changes are ignored, and so is their absence from a sparse
  // checkout.
  const stagedPaths = paths.filter((path) => !flagged.has(path)).sort();
  const edits = new Map<Path, TreeEntry | null>();
  const stageBatch = async (batch: readonly LoadedFile[]): Promise<void> => {
    const diskPaths = batch.filter(({ content }) => content === undefined).map(({ path }) => path);
    const loadedFiles = batch.flatMap(({ path, content }) => (content ? { path, ...content } : []));
    const entries = [
      ...(await stageDiskFiles(worktree, tree, diskPaths)),
      ...(await stageContents(worktree, tree, loadedFiles)),
    ];
    for (const { path } of batch) edits.set(path, null);
    for (const entry of entries) edits.set(entry.path, entry);
    if (paths.length > FILES_PER_BATCH) onProgress?.(edits.size, stagedPaths.length);
  };
  // A separate function, so that its content is unreachable while the next call loads more.
  const stageNextBatches = async (): Promise<void> => {
    const nextPaths = stagedPaths.slice(edits.size, edits.size + WORKER_COUNT * FILES_PER_BATCH);
    await Promise.all((await loadBatches(nextPaths.map((path) => filesByPath.get(path)!))).map(stageBatch));
  };
  while (edits.size < stagedPaths.length) await stageNextBatches();
  return edits;
}

export async function prewriteBlob(
  worktree: Worktree,
  head: CommitId | null,
  file: Required<CommitFile>,
): Promise<void> {
  const content = await file.load();
  if (!content) return;
  const files = [{ path: file.path, ...content }];
  await withTree(worktree, head, (tree) => stageContents(worktree, tree, files));
}

/** Loads a prefix of `files`, sequentially because their sizes are unknown, and splits it among the workers. */
async function loadBatches(files: readonly CommitFile[]): Promise<LoadedFile[][]> {
  const loaded: LoadedFile[] = [];
  let byteCount = 0;
  for (const file of files) {
    const content = await file.load?.();
    loaded.push({ path: file.path, content });
    byteCount += content?.bytes.length ?? 0;
    if (byteCount > MAX_LOADED_BYTES)
      return [...splitIntoBatches(loaded, Math.ceil(loaded.length / WORKER_COUNT))];
  }
  return [...splitIntoBatches(loaded, FILES_PER_BATCH)];
}

async function excludeSubmodulePaths(tree: Tree, paths: readonly Path[]): Promise<Path[]> {
  const stored = await tree.getEntries([...paths, ...collectAncestors(paths)]);
  const submodules = [...stored.keys()].filter((path) => stored.get(path)?.mode === SUBMODULE_MODE);
  return paths.filter((path) => !submodules.some((submodule) => isWithin(path, submodule)));
}

async function stageDiskFiles(
  worktree: Worktree,
  tree: Tree,
  paths: readonly Path[],
): Promise<StagedEntry[]> {
  const existingPaths = [...(await findFilesOnDisk(worktree.root, paths))];
  if (existingPaths.length === 0) return [];
  return withPrivateIndex(worktree, tree, existingPaths, (run) => addToPrivateIndex(run, existingPaths));
}
