import { lstatSync, type Stats } from 'node:fs';
import type { IgnoreSources } from '../core/ignore-sources.ts';
import { joinPath, getBaseName, toDiskPath, getParentPath, type Path } from '../core/path.ts';
import { PatternList } from '../core/pattern-list.ts';
import { readCommonRules, readWorktreeRules } from '../core/rule-files.ts';
import { isLocalDirectoryName } from './names.ts';

const HAS_PATTERN = /(^|\n)[^#\n]/;
const MAX_DIRECTORIES = 20_000;
/** Entries that mark their directory as a nested repo, a Python environment or a build cache. */
const MARKERS = ['.git', 'pyvenv.cfg', 'CACHEDIR.TAG'];

/** The ignore files that apply in a directory, in descending priority. */
interface RuleChain {
  readonly directory: Path;
  readonly patterns: PatternList;
  readonly lowerPriority: RuleChain | null;
}

export interface Directory {
  readonly path: Path;
  /** Ignored, or a dependency or cache directory. */
  readonly isExcluded: boolean;
  readonly hasMarker: boolean;
  /** False for a symlink too: reading through one could lead into the mount, and deadlock. */
  readonly exists: boolean;
  readonly rules: RuleChain | null;
  readonly children: Map<Path, Directory>;
}

export function isIgnored(parent: Directory, path: Path, isDirectory: boolean): boolean {
  for (let rules = parent.rules; rules; rules = rules.lowerPriority) {
    const relativePath = rules.directory === '' ? path : path.slice(rules.directory.length + 1);
    const matchResult = rules.patterns.match(relativePath, isDirectory);
    if (matchResult !== undefined) return matchResult;
  }
  return false;
}

/** Caches each directory's ignore rules and markers until `recordChange` invalidates them. */
export class DirectoryCache {
  readonly #root: Path;
  readonly #sources: IgnoreSources;
  #rootDirectory: Directory | null = null;
  #loadedCount = 0;
  /** The last result of `find`, until any invalidation. Consecutive calls usually share a directory. */
  #lastFound: Directory | undefined;

  constructor(root: Path, sources: IgnoreSources) {
    this.#root = root;
    this.#sources = sources;
  }

  /** Null if `isLocal` holds for `path` or an ancestor. Call `clearLastResult` when its results change. */
  find(path: Path, isLocal: (directory: Directory) => boolean): Directory | null {
    if (this.#lastFound?.path === path) return this.#lastFound;
    let directory = this.#getRootDirectory();
    if (path === '') return directory;
    for (const name of path.split('/')) {
      if (name === '.git') return null;
      directory = this.#getChild(directory, name);
      if (isLocal(directory)) return null;
    }
    return (this.#lastFound = directory);
  }

  clearLastResult(): void {
    this.#lastFound = undefined;
  }

  #getRootDirectory(): Directory {
    if (!this.#rootDirectory || this.#loadedCount > MAX_DIRECTORIES) {
      const userRules = this.#pushRules('', this.#sources.userRules, null);
      const repoRules = this.#pushRules(
        '',
        readCommonRules(Buffer.from(this.#sources.excludeFile, 'latin1')),
        userRules,
      );
      const rules = this.#addGitignoreRules('', repoRules);
      this.#rootDirectory = {
        path: '',
        isExcluded: false,
        hasMarker: false,
        exists: true,
        rules,
        children: new Map(),
      };
      this.#loadedCount = 0;
      this.#lastFound = undefined;
    }
    return this.#rootDirectory;
  }

  #getChild(parent: Directory, name: Path): Directory {
    let directory = parent.children.get(name);
    if (!directory) {
      const path = joinPath(parent.path, name);
      const isExcluded = isLocalDirectoryName(name) || isIgnored(parent, path, true);
      const exists = !isExcluded && parent.exists && this.#stat(path)?.isDirectory() === true;
      const hasMarker = exists && MARKERS.some((marker) => this.#stat(joinPath(path, marker)));
      const rules = exists ? this.#addGitignoreRules(path, parent.rules) : parent.rules;
      directory = { path, isExcluded, hasMarker, exists, rules, children: new Map() };
      parent.children.set(name, directory);
      this.#loadedCount++;
    }
    return directory;
  }

  recordChange(path: Path): void {
    const name = getBaseName(path);
    if (path === '.git/info/exclude' || path === '.git/info') this.#invalidate('');
    else if (name === '.gitignore' || MARKERS.includes(name)) this.#invalidate(getParentPath(path));
    else if (
      !this.#lastFound?.exists ||
      this.#lastFound.path !== getParentPath(path) ||
      this.#lastFound.children.has(name)
    )
      this.#invalidate(path);
  }

  #invalidate(path: Path): void {
    this.#lastFound = undefined;
    if (path === '') {
      this.#rootDirectory = null;
      return;
    }
    const names = path.split('/');
    const lastName = names.pop()!;
    let parent = this.#rootDirectory ?? undefined;
    for (const name of names) {
      const child = parent?.children.get(name);
      // A change inside the directory implies that it exists, even if its creation was not recorded.
      if (child && !child.exists && !child.isExcluded) parent?.children.delete(name);
      parent = child;
    }
    parent?.children.delete(lastName);
  }

  #addGitignoreRules(directory: Path, lowerPriority: RuleChain | null): RuleChain | null {
    return this.#pushRules(
      directory,
      readWorktreeRules(toDiskPath(this.#root, joinPath(directory, '.gitignore'))),
      lowerPriority,
    );
  }

  #pushRules(directory: Path, bytes: string, lowerPriority: RuleChain | null): RuleChain | null {
    if (!HAS_PATTERN.test(bytes)) return lowerPriority;
    return { directory, patterns: new PatternList(bytes, this.#sources.ignoreCase), lowerPriority };
  }

  #stat(path: Path): Stats | undefined {
    try {
      return lstatSync(toDiskPath(this.#root, path), { throwIfNoEntry: false });
    } catch {
      return undefined;
    }
  }
}
