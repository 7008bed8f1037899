import { lstatSync, readFileSync, type Stats } from 'node:fs';
import { resolve } from 'node:path';
import { isWithin, joinPath, toDiskPath, getParentPath, type Path } from '../core/path.ts';
import { ignoreErrors } from './process.ts';

/** Resolves paths in the mount against the backing repo, since the daemon must not access its own mount. */
export class BackingTree {
  readonly #root: Path;
  readonly #mountPoint: Path;
  readonly #gitDir: Path;
  readonly #commonDir: Path;

  constructor(root: Path, mountPoint: Path) {
    this.#root = root;
    this.#mountPoint = mountPoint;
    this.#gitDir = resolve(root, /^gitdir: (.*)/.exec(readTextOrEmpty(root, '.git'))?.[1] ?? '.git');
    this.#commonDir = resolve(this.#gitDir, readTextOrEmpty(this.#gitDir, 'commondir').trim());
  }

  isGitDir(absolutePath: Path): boolean {
    const path = this.#toRepoPath(absolutePath);
    return (
      absolutePath === this.#gitDir || path === '.git' || (path !== undefined && isWithin(path, '.hive'))
    );
  }

  /** Returns true if Git, started in `absolutePath`, discovers this repo and not a nested one. */
  belongsToRepo(absolutePath: Path): boolean {
    const path = this.#toRepoPath(absolutePath);
    if (path === undefined || /^\.git\/(modules|worktrees)\//.test(path)) return false;
    for (let directory = path; directory !== ''; directory = getParentPath(directory)) {
      if (lstatWithoutSymlinks(this.#root, `${directory}/.git`)) return false;
    }
    return true;
  }

  hasPath(absolutePath: Path): boolean {
    const path = this.#toRepoPath(absolutePath);
    return path !== undefined && (path === '' || lstatWithoutSymlinks(this.#root, path) !== undefined);
  }

  hasRef(name: Path): boolean {
    const packed = readTextOrEmpty(this.#commonDir, 'packed-refs');
    return [`refs/heads/${name}`, `refs/tags/${name}`].some(
      (ref) => lstatWithoutSymlinks(this.#commonDir, ref)?.isFile() || packed.includes(` ${ref}\n`),
    );
  }

  #toRepoPath(absolutePath: Path): Path | undefined {
    return isWithin(absolutePath, this.#mountPoint)
      ? absolutePath.slice(this.#mountPoint.length + 1)
      : undefined;
  }
}

function readTextOrEmpty(directory: Path, name: Path): string {
  return ignoreErrors(() => readFileSync(toDiskPath(directory, name), 'latin1')) ?? '';
}

/** Follows no symlink, as one could lead into the mount. */
function lstatWithoutSymlinks(root: Path, path: Path): Stats | undefined {
  let prefix = '';
  let entry: Stats | undefined;
  for (const name of path.split('/')) {
    if (name === '..' || (prefix !== '' && !entry?.isDirectory())) return undefined;
    prefix = joinPath(prefix, name);
    entry = ignoreErrors(() => lstatSync(toDiskPath(root, prefix), { throwIfNoEntry: false }));
  }
  return entry;
}
