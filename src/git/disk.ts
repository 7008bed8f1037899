import { lstatSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { splitIntoBatches } from '../core/batches.ts';
import { toDiskPath, getParentPath, type Path, pathFromText } from '../core/path.ts';
import { ignoreMissing } from '../core/read-if-present.ts';

/** Returns the subset of `paths` that are files or symlinks on disk and have no symlink ancestor. */
export async function findFilesOnDisk(root: string, paths: readonly Path[]): Promise<Set<Path>> {
  const rootPath = pathFromText(root);
  const kinds = new Map<Path, 'directory' | 'file' | 'other'>([['', 'directory']]);
  const getKind = (path: Path): string | undefined => {
    if (!kinds.has(path)) {
      // Synchronous: `lstat` takes microseconds, and a thread pool round trip costs several times that.
      const stats =
        getKind(getParentPath(path)) === 'directory'
          ? ignoreMissing(() => lstatSync(toDiskPath(rootPath, path), { throwIfNoEntry: false }))
          : null;
      kinds.set(
        path,
        stats?.isDirectory() ? 'directory' : stats?.isFile() || stats?.isSymbolicLink() ? 'file' : 'other',
      );
    }
    return kinds.get(path);
  };
  const files = new Set<Path>();
  for (const batch of splitIntoBatches(paths)) {
    for (const path of batch) if (getKind(path) === 'file') files.add(path);
    await setImmediate();
  }
  return files;
}
