import { mkdirSync, readFileSync, readlinkSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { type TreeEntry, isFile } from '../core/git-tree.ts';
import { toDiskPath, type Path, pathFromText, pathToText } from '../core/path.ts';
import type { Content } from '../core/version.ts';
import { listAttributeFiles, readAttributeFile } from './attribute-files.ts';
import { findFilesOnDisk } from './disk.ts';
import { withPrivateIndex } from './private-index.ts';
import type { CommitId } from './repo.ts';
import { joinNulTerminated } from './run-git.ts';
import { type Tree, withTree } from './trees.ts';
import { computeObjectId, type Worktree } from './worktree.ts';

const CHECKOUT_INDEX = { name: 'checkout-index', script: 'git checkout-index "$@" -z --stdin' };
const READS_PER_YIELD = 32;

export function checkout(
  worktree: Worktree,
  commit: CommitId | null,
  paths: readonly Path[],
  maxBytes = Infinity,
): Promise<(Content | null)[]> {
  return withTree(worktree, commit, async (tree) => {
    const entries = await tree.getEntries(paths);
    const files = [...entries.keys()].filter((path) => isFile(entries.get(path)));
    if (files.length === 0) return paths.map(() => null);
    return withPrivateIndex(worktree, tree, files, async (run, directory) => {
      const outputDirectory = join(directory, 'files');
      mkdirSync(outputDirectory);
      // Worktree attributes take precedence over the index's, so use an empty worktree if they differ.
      // Otherwise use the real worktree, where filters expect to run.
      const useRealWorktree = await attributesMatchDisk(worktree, tree, files);
      await run(
        { ...CHECKOUT_INDEX, args: useRealWorktree ? [`--prefix=${outputDirectory}/`] : [] },
        {
          env: useRealWorktree ? {} : { GIT_DIR: worktree.gitDir, GIT_WORK_TREE: outputDirectory },
          config: ['core.symlinks=true'],
          input: joinNulTerminated(files),
        },
      );
      const contents: (Content | null)[] = [];
      const contentByPath = new Map<Path, Content>();
      let bytes = 0;
      for (const path of paths) {
        const entry = entries.get(path);
        if (entry && isFile(entry) && !contentByPath.has(path))
          contentByPath.set(path, readAndUnlink(toDiskPath(pathFromText(outputDirectory), path), entry));
        const content = contentByPath.get(path) ?? null;
        if (contents.push(content) % READS_PER_YIELD === 0) await setImmediate();
        if ((bytes += content?.bytes.length ?? 0) > maxBytes) break;
      }
      return contents;
    });
  });
}

export async function runCleanFilter({ git }: Worktree, path: Path, bytes: Uint8Array): Promise<void> {
  await git.run(['hash-object', `--path=${pathToText(path)}`, '--stdin'], { input: bytes });
}

export function findPathsInCommit(
  worktree: Worktree,
  commit: CommitId | null,
  paths: readonly Path[],
): Promise<Set<Path>> {
  return withTree(worktree, commit, async (tree) => {
    const entries = await tree.getEntries(paths);
    return new Set(paths.filter((path) => isFile(entries.get(path))));
  });
}

async function attributesMatchDisk(worktree: Worktree, tree: Tree, paths: readonly Path[]): Promise<boolean> {
  const existingFiles = await findFilesOnDisk(worktree.root, listAttributeFiles(paths));
  for (const [path, entry] of await tree.getEntries([...existingFiles])) {
    const text = readAttributeFile(worktree, path);
    const ids = [text, text.replaceAll('\r\n', '\n')].map((variant) =>
      computeObjectId(worktree, 'blob', Buffer.from(variant, 'latin1')),
    );
    if (!entry || !ids.includes(entry.id)) return false;
  }
  return true;
}

/** Synchronous, because thread pool round trips would take longer than Git took to write `file`. */
function readAndUnlink(file: Buffer, { mode }: TreeEntry): Content {
  const bytes = mode === '120000' ? readlinkSync(file, 'buffer') : readFileSync(file);
  unlinkSync(file);
  return { mode: mode === '120000' || mode === '100755' ? mode : '100644', bytes };
}
