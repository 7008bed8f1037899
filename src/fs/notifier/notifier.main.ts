// Reads notifications from stdin, one JSON object per line, and replays each on the mount. Exits at end of input.
import { readSync } from 'node:fs';
import { getBaseName, getParentPath, type Path, pathFromText } from '../../core/path.ts';
import {
  AT_EMPTY_PATH,
  AT_FDCWD,
  AT_REMOVEDIR,
  DIRECTORY_FD_FLAGS,
  EMPTY_NAME,
  libc,
  toCString,
} from '../kernel/libc.ts';
import {
  mknodat,
  O_DIRECTORY,
  O_NOFOLLOW,
  O_PATH,
  openWithoutSymlinks,
  S_IFDIR,
  S_IFLNK,
  S_IFREG,
} from '../kernel/libc.ts';
import { toSecondCString, UTIME_NOW, UTIME_OMIT } from '../kernel/libc.ts';
import { type ChangeNotification, PROGRESS_IOCTL } from './protocol.ts';

const MTIME_ONLY = new Uint32Array([0, 0, UTIME_OMIT, 0, 0, 0, UTIME_NOW, 0]);
const mountPoint = pathFromText(process.argv[2]!);

const chunk = Buffer.alloc(64 * 1024);
let partialLine = '';
for (let length = readSync(0, chunk); length > 0; length = readSync(0, chunk)) {
  const lines = (partialLine + chunk.toString('latin1', 0, length)).split('\n');
  partialLine = lines.pop()!;
  replayBatch(lines.map((line) => JSON.parse(line) as ChangeNotification));
}

/** Opens the mount root per batch, since a long-lived fd would keep the mount busy. */
function replayBatch(batch: ChangeNotification[]): void {
  const rootFd = libc.openat(AT_FDCWD, toCString(mountPoint), O_DIRECTORY, 0);
  for (const notification of batch) {
    if (libc.ioctl(rootFd, PROGRESS_IOCTL, notification.sequence) !== 0) break;
    const directoryFd = openWithinMount(rootFd, getParentPath(notification.path) || '.', DIRECTORY_FD_FLAGS);
    if (directoryFd >= 0) replayOperation(directoryFd, getBaseName(notification.path), notification);
    libc.close(directoryFd);
    if (notification === batch.at(-1)) libc.ioctl(rootFd, PROGRESS_IOCTL, notification.sequence + 1);
  }
  libc.close(rootFd);
}

function replayOperation(directoryFd: number, name: Path, { kind, format }: ChangeNotification): void {
  if (kind === 'create') return createEntry(directoryFd, name, format);
  if (kind === 'delete') {
    const remove = (): number =>
      libc.unlinkat(directoryFd, toCString(name), format === S_IFDIR ? AT_REMOVEDIR : 0);
    if (remove() === 0) return;
    forceLookup(directoryFd, name);
    return void remove();
  }
  // Opens before the new lookup, so that watches on both the replaced file and its directory fire.
  const fileFd = openWithinMount(directoryFd, name, O_PATH | O_NOFOLLOW);
  forceLookup(directoryFd, name);
  libc.utimensat(fileFd, EMPTY_NAME, MTIME_ONLY, AT_EMPTY_PATH);
  libc.close(fileFd);
}

function createEntry(directoryFd: number, name: Path, format: number): void {
  if (format === S_IFDIR) libc.mkdirat(directoryFd, toCString(name), 0o700);
  else if (format === S_IFLNK) libc.symlinkat(toSecondCString('-'), directoryFd, toCString(name));
  else mknodat(directoryFd, toCString(name), format, 0);
}

/** The kernel revalidates a cached dentry before an exclusive create. */
function forceLookup(directoryFd: number, name: Path): void {
  createEntry(directoryFd, name, S_IFREG);
}

/** Never follows symlinks or crosses mounts: outside this mount, the replayed calls would modify real files. */
function openWithinMount(directoryFd: number, path: Path, flags: number): number {
  return openWithoutSymlinks(directoryFd, path, flags, false);
}
