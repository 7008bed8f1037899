import { collectAncestors } from '../core/ancestors.ts';
import { groupBy, splitIntoBatches } from '../core/batches.ts';
import type { TreeEntry } from '../core/git-tree.ts';
import { getBaseName, type Path } from '../core/path.ts';
import type { Content } from '../core/version.ts';
import { addToPrivateIndex, type RunInIndex } from './private-index.ts';
import { joinNulTerminated } from './run-git.ts';
import { buildCompressionConfig, findStoredBlobs, importBlobs, isLargeBlob } from './store-blobs.ts';
import { withTempWorktree } from './temp-worktree.ts';
import type { Tree } from './trees.ts';
import type { Worktree } from './worktree.ts';

/** For fewer small files, temporary files cost less than the process that finds which ones need them. */
const MIN_FILES_TO_CLASSIFY = 16;
const CHECK_ATTRIBUTES = { name: 'check-attr', script: 'git check-attr --all -z --stdin' };
const CONVERSION_ATTRIBUTES = ['filter', 'ident', 'working-tree-encoding'];
const EOL_ATTRIBUTES = ['text', 'eol', 'crlf'];
/** Matches a superset of the paths that Git rejects as a spelling of `.git` or `.gitmodules`. */
const RESERVED_NAME_PATTERN = /\.git|~\d/i;
/** Matches a path with an empty, `.` or `..` component, which could resolve outside the temporary worktree. */
const INVALID_PATH_PATTERN = /(^|\/)\.{0,2}(\/|$)/;

interface FileContent extends Content {
  readonly path: Path;
}

export interface StagedEntry extends TreeEntry {
  readonly path: Path;
}

/**
 * Writes `files` to the object database as `git add` would on top of `tree`, without reading them from disk.
 * The result omits invalid paths, and files that are replaced by a directory of other `files`.
 */
export async function stageContents(
  worktree: Worktree,
  tree: Tree,
  files: readonly FileContent[],
): Promise<StagedEntry[]> {
  const directories = collectAncestors(files.map(({ path }) => path));
  const validFiles = files.filter(({ path }) => !INVALID_PATH_PATTERN.test(path) && !directories.has(path));
  // An attribute file is staged apart from the files it applies to, which need the worktree's version of it.
  const groups = groupBy(validFiles, ({ path }) =>
    getBaseName(path) === '.gitattributes' ? String(path.split('/').length) : '',
  );
  const entries: StagedEntry[] = [];
  for (const group of groups.values()) entries.push(...(await stageGroup(worktree, tree, group)));
  return entries;
}

function stageGroup(worktree: Worktree, tree: Tree, files: readonly FileContent[]): Promise<StagedEntry[]> {
  const paths = files.map(({ path }) => path);
  return withTempWorktree(worktree, tree, paths, async ({ run, write }) => {
    const shouldClassify = files.length >= MIN_FILES_TO_CLASSIFY || files.some(isLargeBlob);
    const verbatimFiles = shouldClassify ? await findVerbatimFiles(worktree, tree, run, files) : [];
    // Git streams a large blob from a file with less time and memory than `fast-import` takes.
    const ids = new Map([
      ...(await importBlobs(
        worktree,
        verbatimFiles.filter((file) => !isLargeBlob(file)),
      )),
      ...(await findStoredBlobs(worktree, verbatimFiles.filter(isLargeBlob))),
    ]);
    const remainingFiles = files.filter((file) => !ids.has(file));
    for (const file of remainingFiles) await write(file.path, file);
    const remainingPaths = remainingFiles.map(({ path }) => path);
    return [
      ...[...ids].map(([{ path, mode }, id]) => ({ path, mode, id })),
      ...(await addToPrivateIndex(run, remainingPaths, { config: buildCompressionConfig(remainingFiles) })),
    ];
  });
}

/** Returns the files that `git add` is certain to store with the same bytes and mode. */
async function findVerbatimFiles(
  worktree: Worktree,
  tree: Tree,
  run: RunInIndex,
  files: readonly FileContent[],
): Promise<FileContent[]> {
  const { config } = await worktree.configCache.read();
  if (config.getBoolean('core.protectHFS')) return [];
  const paths = files.map(({ path }) => path);
  const fields = (await run(CHECK_ATTRIBUTES, { input: joinNulTerminated(paths) })).split('\0');
  const attributes = groupBy(splitIntoBatches(fields.slice(0, -1), 3), ([path]) => path!);
  const hasAttribute = (path: Path, names: readonly string[]): boolean =>
    attributes.get(path)?.some(([, name]) => names.includes(name!)) ?? false;
  const storedEntries = await tree.getEntries(paths);
  const trustsMode = config.getBoolean('core.fileMode', true) && config.getBoolean('core.symlinks', true);
  const hasAutoCrlf = (config.getString('core.autocrlf') ?? 'false') !== 'false';
  // `core.safecrlf` can also reject a file that has no CRLF.
  const hasSafeCrlf = !['false', 'warn'].includes(config.getString('core.safecrlf') ?? 'warn');
  return files.filter(({ path, mode, bytes }) => {
    if (RESERVED_NAME_PATTERN.test(path) || hasAttribute(path, CONVERSION_ATTRIBUTES)) return false;
    if (!trustsMode && mode !== (storedEntries.get(path)?.mode ?? '100644')) return false;
    if (!hasAutoCrlf && !hasAttribute(path, EOL_ATTRIBUTES)) return true;
    return !hasSafeCrlf && !Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).includes('\r\n');
  });
}
