/**
 * A path as a latin1 byte string, which preserves non-UTF-8 names. Separated by `/`, and relative to the repo
 * root unless documented otherwise. The root is `''`.
 */
export type Path = string;

export function pathFromText(text: string): Path {
  return Buffer.from(text).toString('latin1');
}

export function pathToText(path: Path): string {
  return Buffer.from(path, 'latin1').toString();
}

/** Returns the `node:fs` argument for `path` under `root`, which is an absolute Path. */
export function toDiskPath(root: Path, path: Path): Buffer {
  return Buffer.from(path === '' ? root : `${root}/${path}`, 'latin1');
}

export function joinPath(directory: Path, name: Path): Path {
  return directory === '' ? name : `${directory}/${name}`;
}

export function getParentPath(path: Path): Path {
  return path.slice(0, Math.max(path.lastIndexOf('/'), 0));
}

export function getBaseName(path: Path): Path {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** Returns true if `path` is `directory` or a descendant of it. */
export function isWithin(path: Path, directory: Path): boolean {
  return (
    directory === '' ||
    (path.startsWith(directory) && (path.length === directory.length || path[directory.length] === '/'))
  );
}

export function pathsOverlap(a: Path, b: Path): boolean {
  return isWithin(a, b) || isWithin(b, a);
}
