import { lstatSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { collectAncestors } from '../core/ancestors.ts';
import { LARGE_FILE_THRESHOLD_BYTES } from '../core/limits.ts';
import { getParentPath, type Path, pathFromText, toDiskPath } from '../core/path.ts';
import type { Content } from '../core/version.ts';
import { listAttributeFiles, readAttributeFile } from './attribute-files.ts';
import type { Config } from './config.ts';
import { findFilesOnDisk } from './disk.ts';
import { type RunInIndex, withPrivateIndex } from './private-index.ts';
import type { Tree } from './trees.ts';
import type { Worktree } from './worktree.ts';

/** Git LFS truncates its input if the file at the same path is shorter, so it must see the temporary file. */
const LFS_COMMAND_PATTERN = /^(\/\S+\/)?git[- ]lfs /;
const ENTER_REAL_WORKTREE = 'cd "$HIVE_REAL_WORKTREE" || exit; unset GIT_DIR GIT_WORK_TREE';

interface TempWorktree {
  readonly run: RunInIndex;
  /** `path` must not be below another written path, which could be a symlink. */
  readonly write: (path: Path, content: Content) => Promise<void>;
}

/**
 * Runs `callback` with a private index and a temporary worktree, in which Git converts `paths` as it would in
 * the real worktree. `hash-object --path` needs no file, but ignores the index and takes one path per process.
 */
export async function withTempWorktree<T>(
  worktree: Worktree,
  tree: Tree,
  paths: readonly Path[],
  callback: (tempWorktree: TempWorktree) => Promise<T>,
): Promise<T> {
  const { config, attributesFile } = await worktree.configCache.read();
  return withPrivateIndex(worktree, tree, paths, async (runInIndex, directory) => {
    const root = join(directory, 'files');
    mkdirSync(root);
    const write = createFileWriter(pathFromText(root));
    for (const path of await findAttributeFilesToCopy(worktree, paths))
      await write(path, { mode: '100644', bytes: Buffer.from(readAttributeFile(worktree, path), 'latin1') });
    const env = { GIT_DIR: worktree.gitDir, GIT_WORK_TREE: root, HIVE_REAL_WORKTREE: worktree.root };
    const overrides = [`core.attributesFile=${attributesFile}`, ...buildFilterOverrides(config)];
    const run: RunInIndex = (command, options) =>
      runInIndex(
        { ...command, script: `cd "$GIT_WORK_TREE"\n${command.script}` },
        { ...options, env, config: [...overrides, ...(options.config ?? [])] },
      );
    return callback({ run, write });
  });
}

/** Makes clean filters run in the real worktree, where their scripts and keys are. */
function buildFilterOverrides(config: Config): string[] {
  return Object.entries(config.getByPrefix('filter.'))
    .filter(
      ([key, command]) => /\.(clean|process)$/.test(key) && command && !LFS_COMMAND_PATTERN.test(command),
    )
    .map(([key, command]) => `filter.${key}=${ENTER_REAL_WORKTREE}; ${command}`);
}

async function findAttributeFilesToCopy({ root }: Worktree, paths: readonly Path[]): Promise<Path[]> {
  const occupied = new Set([...paths, ...collectAncestors(paths)]);
  const candidates = listAttributeFiles(paths).filter((path) => !occupied.has(path));
  // Git ignores a symlinked attribute file, and falls back to the index.
  return [...(await findFilesOnDisk(root, candidates))].filter((path) =>
    lstatSync(toDiskPath(pathFromText(root), path), { throwIfNoEntry: false })?.isFile(),
  );
}

function createFileWriter(root: Path): TempWorktree['write'] {
  const directories = new Set<Path>(['']);
  return async (path, { mode, bytes }) => {
    const directory = getParentPath(path);
    if (!directories.has(directory)) mkdirSync(toDiskPath(root, directory), { recursive: true });
    directories.add(directory);
    const file = toDiskPath(root, path);
    const options = { mode: mode === '100755' ? 0o700 : 0o600, flag: 'wx' };
    if (mode === '120000') symlinkSync(Buffer.from(bytes), file);
    else if (bytes.length > LARGE_FILE_THRESHOLD_BYTES) await writeFile(file, bytes, options);
    // A thread pool round trip costs more than writing a small file.
    else writeFileSync(file, bytes, options);
  };
}
