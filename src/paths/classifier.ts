import type { IgnoreSources } from '../core/ignore-sources.ts';
import { MAX_PATH_BYTES } from '../core/limits.ts';
import { isWithin, getBaseName, getParentPath, type Path } from '../core/path.ts';
import type { TrackedPaths } from '../core/tracked.ts';
import { type Directory, DirectoryCache, isIgnored } from './directory-cache.ts';
import {
  getBackupSourcePath,
  isLocalDirectoryName,
  isPersonalOrCachePath,
  isSecretPath,
  isTemporaryFileName,
} from './names.ts';
import { TrackedFiles } from './tracked-files.ts';

export type PathClass = 'shared' | 'local' | 'secret';

/** Classifies files by path alone. Synchronous, with a cache entry per directory. */
export class Classifier {
  readonly #root: Path;
  #pinned = new Set<Path>();
  #directories: DirectoryCache;
  #tracked = new TrackedFiles();
  /** The create, write and close calls for one file classify the same path consecutively. */
  #lastResult: { readonly path: Path; readonly class: PathClass } | undefined;
  #released = new Set<Path>();
  #submodules = new Set<Path>();

  /** `root` is the absolute path of the backing repository. */
  constructor(root: Path, rules: IgnoreSources) {
    this.#root = root;
    this.#directories = new DirectoryCache(root, rules);
  }

  reload(rules: IgnoreSources): void {
    this.#lastResult = undefined;
    this.#directories = new DirectoryCache(this.#root, rules);
  }

  /** Call for every path that changes, including the source and destination of a rename. */
  recordChange(path: Path): void {
    if (path !== this.#lastResult?.path || getBaseName(path).startsWith('.git')) this.#lastResult = undefined;
    this.#directories.recordChange(path);
  }

  setTracked({ files, added, moved, released, submodules }: TrackedPaths): void {
    this.#clearLastResult();
    this.#tracked = new TrackedFiles(files);
    // `git add -A` stages secrets, logs and databases without anyone choosing to share them.
    for (const path of added) this.#tracked.set(path, false);
    for (const { path } of moved) this.#tracked.set(path, !isSecretPath(path));
    this.#released = new Set(released);
    this.#submodules = new Set(submodules);
  }

  track(path: Path, tracked: boolean): void {
    this.#clearLastResult();
    this.#tracked.set(path, tracked);
    this.#released.delete(path);
  }

  /** A `path` removed by `git rm --cached` counts as tracked only while its class is `shared`. */
  isTracked(path: Path): boolean {
    return this.#tracked.has(path) && (!this.#released.has(path) || this.getPathClass(path) === 'shared');
  }

  /** Replaces the set of `paths` that stay local when ignore rules change. Tracked files remain shared. */
  pin(paths: readonly Path[]): void {
    this.#clearLastResult();
    this.#pinned = new Set(paths);
  }

  /** The class of the file or symlink at `path`, which need not exist. */
  getPathClass(path: Path): PathClass {
    if (this.#lastResult?.path !== path) this.#lastResult = { path, class: this.#classify(path) };
    return this.#lastResult.class;
  }

  #classify(path: Path): PathClass {
    if (this.#isInaccessibleToGit(path)) return 'local';
    if (this.#tracked.has(path) && !this.#released.has(path)) return 'shared';
    const parent = this.#findSharedDirectory(getParentPath(path));
    const name = getBaseName(path);
    if (!parent || name === '' || name === '.git' || this.#isSubmoduleOrPinned(path)) return 'local';
    if (isLocalDirectoryName(name) || isTemporaryFileName(name) || isIgnored(parent, path, false))
      return 'local';
    if (isPersonalOrCachePath(path)) return 'local';
    if (isSecretPath(path)) return 'secret';
    const sourcePath = getBackupSourcePath(path);
    if (sourcePath === undefined) return 'shared';
    return isPersonalOrCachePath(sourcePath) || isIgnored(parent, sourcePath, false) ? 'local' : 'shared';
  }

  /** Whether nothing below `directory` can be shared. */
  isLocalDirectory(directory: Path): boolean {
    return (
      this.#isInaccessibleToGit(directory) ||
      (!this.#tracked.hasDescendants(directory) && !this.#findSharedDirectory(directory))
    );
  }

  /** Null if every untracked file below `path` is local. */
  #findSharedDirectory(path: Path): Directory | null {
    return this.#directories.find(path, this.#isLocalSubtree);
  }

  // As in Git, a directory with tracked files belongs to this repository even if it contains `.git`.
  readonly #isLocalSubtree = ({ path, isExcluded, hasMarker }: Directory): boolean =>
    isExcluded || this.#isSubmoduleOrPinned(path) || (hasMarker && !this.#tracked.hasDescendants(path));

  /** Whether `path` is inside `.hive`, or its absolute form exceeds the system's length limit. */
  #isInaccessibleToGit(path: Path): boolean {
    return isWithin(path, '.hive') || this.#root.length + 1 + path.length >= MAX_PATH_BYTES;
  }

  #isSubmoduleOrPinned(path: Path): boolean {
    return this.#submodules.has(path) || this.#pinned.has(path);
  }

  #clearLastResult(): void {
    this.#lastResult = undefined;
    this.#directories.clearLastResult();
  }
}
