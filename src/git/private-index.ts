import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isFile } from '../core/git-tree.ts';
import type { Path } from '../core/path.ts';
import { listAttributeFiles } from './attribute-files.ts';
import { type IndexEntry, LIST_ENTRIES, parseIndexEntries } from './index-entries.ts';
import { joinNulTerminated, type RunOptions, type Script } from './run-git.ts';
import { withTempDirectory } from './temp-directory.ts';
import type { TreeEdits, Tree } from './trees.ts';
import { type Worktree, getZeroId } from './worktree.ts';

const PLAIN_INDEX_CONFIG = [
  'core.splitIndex=false',
  'core.sparseCheckout=false',
  'index.sparse=false',
  'core.untrackedCache=false',
  'core.ignoreStat=false',
];
const POPULATE_INDEX_SCRIPT = `[ -e "$GIT_INDEX_FILE" ] || [ ! -s "$GIT_INDEX_FILE.entries" ] ||
  git update-index -z --index-info <"$GIT_INDEX_FILE.entries"`;
const ADD_AND_LIST = {
  name: 'update-index',
  script: `git update-index --add --remove --replace -z --stdin; git ${LIST_ENTRIES.join(' ')}`,
};

/**
 * Formats input for `update-index -z --index-info`. Removals come first, to avoid file/directory conflicts.
 */
export function formatIndexInfo(worktree: Worktree, edits: TreeEdits): string {
  const removal = { mode: '0', id: getZeroId(worktree) };
  const rows = [...edits].sort(([, a], [, b]) => Number(!!a) - Number(!!b));
  return joinNulTerminated(
    rows.map(([path, entry]) => `${(entry ?? removal).mode} ${(entry ?? removal).id}\t${path}`),
  );
}

/** Runs `script` with `GIT_INDEX_FILE` set to the private index. */
export type RunInIndex = (script: Script, options: RunOptions) => Promise<string>;

/**
 * Runs `callback` with a temporary index that holds only the entries of `tree` for `paths` and their
 * attribute files. Git needs no more to convert a file: the stored mode, and whether the blob has CRLF.
 */
export function withPrivateIndex<T>(
  worktree: Worktree,
  tree: Tree,
  paths: readonly Path[],
  callback: (run: RunInIndex, directory: string) => Promise<T>,
): Promise<T> {
  return withTempDirectory(worktree, async (directory) => {
    const entries = await tree.getEntries([...paths, ...listAttributeFiles(paths)]);
    const stored = new Map([...entries].filter(([, entry]) => isFile(entry)));
    const file = join(directory, 'index');
    writeFileSync(`${file}.entries`, formatIndexInfo(worktree, stored), 'latin1');
    const run: RunInIndex = (command, { env, config = [], ...options }) =>
      worktree.git.run(
        { ...command, script: `${POPULATE_INDEX_SCRIPT}\n${command.script}` },
        { ...options, env: { ...env, GIT_INDEX_FILE: file }, config: [...PLAIN_INDEX_CONFIG, ...config] },
      );
    return callback(run, directory);
  });
}

/** Adds `paths` to the private index as `git add` would, and returns their entries. */
export async function addToPrivateIndex(
  run: RunInIndex,
  paths: readonly Path[],
  options: RunOptions = {},
): Promise<IndexEntry[]> {
  if (paths.length === 0) return [];
  const listing = await run(ADD_AND_LIST, { ...options, input: joinNulTerminated(paths) });
  const added = new Set(paths);
  return [...parseIndexEntries(listing)].filter(({ path }) => added.has(path));
}
