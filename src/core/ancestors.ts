import { getParentPath, type Path } from './path.ts';

/** Returns the ancestors of `path`, nearest first, excluding the root. */
export function getAncestors(path: Path): Path[] {
  const directories: Path[] = [];
  for (let directory = getParentPath(path); directory !== ''; directory = getParentPath(directory))
    directories.push(directory);
  return directories;
}

/** Returns the union of the ancestors of `paths`, excluding the root. */
export function collectAncestors(paths: Iterable<Path>): Set<Path> {
  const directories = new Set<Path>();
  for (const path of paths) {
    for (
      let directory = getParentPath(path);
      directory !== '' && !directories.has(directory);
      directory = getParentPath(directory)
    )
      directories.add(directory);
  }
  return directories;
}
