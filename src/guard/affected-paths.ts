import { getAncestors } from '../core/ancestors.ts';
import { getBaseName, isWithin, type Path } from '../core/path.ts';
import type { Change } from '../fs/gate.ts';
import { isTemporaryFileName } from '../paths/names.ts';
import type { GuardContext } from './context.ts';

/** A non-local path that a change would modify. */
export interface AffectedFile {
  readonly path: Path;
  readonly secret: boolean;
  /**
   * `creates` and `removes` imply that the file is absent before or after the change, which saves a disk
   * read.
   */
  readonly creates?: boolean;
  readonly removes?: boolean;
  /** The source path of a rename or hard link. */
  readonly from?: Path;
  /** The file is in a renamed directory. There may be many, so their content is not captured. */
  readonly inDirectory?: boolean;
  /** See `SaveEvent.ignoredRoot`. */
  readonly ignoredRoot?: Path | undefined;
}

export interface AffectedPaths {
  readonly targets: readonly AffectedFile[];
  /** Directories that are renamed or removed. Another actor's lock or claim within one blocks the change. */
  readonly directories: readonly Path[];
}

export const NO_AFFECTED_PATHS: AffectedPaths = { targets: [], directories: [] };

/** An ignored file that is renamed within this long of its creation is the temporary file of a save. */
const TEMPORARY_FILE_LIFETIME_MS = 5000;

/** A program may reuse the temporary file that an interrupted save left. */
export function startsNewContent(change: Change): boolean {
  return change.kind === 'open'
    ? !change.append && !change.reads
    : change.kind === 'create' && change.type === 'file';
}

export function getAffectedPaths(change: Change, context: GuardContext): AffectedPaths {
  const { classifier, disk, localFileCreationTimes } = context;
  const targets: AffectedFile[] = [];
  const directories: Path[] = [];
  const addTarget = (path: Path, attributes?: Omit<AffectedFile, 'path' | 'secret'>): void => {
    const pathClass = classifier.getPathClass(path);
    if (pathClass !== 'local') targets.push({ path, secret: pathClass === 'secret', ...attributes });
  };
  const addMovedFiles = (from: Path, to: Path): void => {
    const isLocal = (directory: Path): boolean =>
      classifier.isLocalDirectory(directory) &&
      classifier.isLocalDirectory(to + directory.slice(from.length));

    for (const path of disk.listFilesWithin(from, isLocal)) {
      const rename = (source: Path): Path => to + source.slice(from.length);
      const isLocalFile = classifier.getPathClass(path) === 'local';
      const localRoot =
        isLocalFile &&
        getAncestors(path).findLast(
          (directory) => isWithin(directory, from) && classifier.isLocalDirectory(directory),
        );
      addTarget(path, { inDirectory: true });
      addTarget(rename(path), {
        from: path,
        inDirectory: true,
        ignoredRoot: isLocalFile ? rename(localRoot || path) : undefined,
      });
    }
  };

  // Renaming a temporary file, or renaming over a shared one, is how editors and generators save.
  const findIgnoredRoot = ({ from, path }: { from: Path; path: Path }): Path | undefined => {
    const isTemporary =
      isTemporaryFileName(getBaseName(from)) ||
      context.now() - (localFileCreationTimes.get(from) ?? -Infinity) < TEMPORARY_FILE_LIFETIME_MS;
    const wasIgnored = classifier.getPathClass(from) === 'local' && !isTemporary;
    return wasIgnored && disk.listFilesWithin(path, () => true).length === 0 && !classifier.isTracked(path)
      ? path
      : undefined;
  };

  switch (change.kind) {
    case 'open':
    case 'truncate':
    case 'attributes':
      for (const path of [change.path, ...change.aliases]) addTarget(path);
      break;
    case 'create':
      if (change.type === 'file' || change.type === 'symlink') addTarget(change.path, { creates: true });
      break;
    case 'link':
      for (const path of [change.from, ...change.aliases]) addTarget(path);
      addTarget(change.path, { creates: true, from: change.from, ignoredRoot: findIgnoredRoot(change) });
      break;
    case 'remove':
      if (change.type === 'directory') directories.push(change.path);
      else if (change.type !== 'special') addTarget(change.path, { removes: true });
      break;
    case 'rename':
      if (change.type === 'directory' || change.exchange) {
        directories.push(change.from, change.path);
        addMovedFiles(change.from, change.path);
        if (change.exchange) addMovedFiles(change.path, change.from);
      } else {
        addTarget(change.from, { removes: true });
        addTarget(change.path, { from: change.from, ignoredRoot: findIgnoredRoot(change) });
      }
  }
  const shared = directories.filter((directory) => !classifier.isLocalDirectory(directory));
  return targets.length + shared.length === 0 ? NO_AFFECTED_PATHS : { targets, directories: shared };
}
