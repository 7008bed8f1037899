import { isWithin, type Path } from '../../core/path.ts';
import type { BackingStore } from '../backing.ts';
import { ignoreErrno } from '../kernel/errno.ts';
import { getFdPath, libc, O_CLOEXEC, O_NONBLOCK, toCString } from '../kernel/libc.ts';
import { type Directory, NONE } from '../node.ts';

export const InotifyEvent = {
  MODIFY: 0x2,
  ATTRIB: 0x4,
  MOVED_FROM: 0x40,
  MOVED_TO: 0x80,
  CREATE: 0x100,
  DELETE: 0x200,
  OVERFLOW: 0x4000,
  IS_DIRECTORY: 0x40000000,
} as const;

export const NAME_EVENTS =
  InotifyEvent.MOVED_FROM | InotifyEvent.MOVED_TO | InotifyEvent.CREATE | InotifyEvent.DELETE;
const IN_ONLYDIR = 0x1000000;
const IN_EXCL_UNLINK = 0x4000000;
const WATCH_MASK = InotifyEvent.MODIFY | InotifyEvent.ATTRIB | NAME_EVENTS | IN_ONLYDIR | IN_EXCL_UNLINK;
const EVENT_BYTES = 16;
const MAX_EVENT_BYTES = EVENT_BYTES + 256;

/** Hive's own store changes constantly. */
export function isExcludedFromWatch(path: Path): boolean {
  return isWithin(path, '.git/hive');
}

export interface WatchListener {
  onEvent(directory: Directory, name: Path, events: number): void;
  onOverflow(): void;
}

/** inotify watches on the backing directories. If adding one fails, `watchDescriptor` stays `NONE`. */
export class InotifyWatches {
  /** -1 if the user's inotify instance limit is reached, in which case adding any watch fails. */
  readonly fd = libc.inotifyInit(O_CLOEXEC | O_NONBLOCK);
  readonly unwatched = new Set<Directory>();
  /** Consumed by `DirectoryPoller`. */
  readonly newlyUnwatched: Directory[] = [];
  private readonly directoriesByWatch = new Map<number, Directory>();
  private readonly bytes = Buffer.alloc(64 * 1024);
  private readonly words = new Int32Array(this.bytes.buffer);

  constructor(private readonly backing: BackingStore) {}

  /** Returns true if `directory` got a new watch descriptor. */
  add(directory: Directory): boolean {
    if (directory.isInGitDirectory && isExcludedFromWatch(directory.path)) return false;
    const fd = ignoreErrno(() => this.backing.getDirectoryFd(directory));
    const watchDescriptor =
      fd === undefined ? NONE : libc.inotifyAddWatch(this.fd, toCString(getFdPath(fd)), WATCH_MASK);
    if (
      watchDescriptor === NONE ? this.unwatched.has(directory) : watchDescriptor === directory.watchDescriptor
    )
      return false;
    this.remove(directory);
    directory.watchDescriptor = watchDescriptor;
    if (watchDescriptor === NONE) {
      this.unwatched.add(directory);
      this.newlyUnwatched.push(directory);
    } else this.directoriesByWatch.set(watchDescriptor, directory);
    return watchDescriptor !== NONE;
  }

  remove(directory: Directory): void {
    // After an external rename, the watch descriptor may already belong to the directory's new node.
    if (this.directoriesByWatch.get(directory.watchDescriptor) === directory) {
      this.directoriesByWatch.delete(directory.watchDescriptor);
      libc.inotifyRemoveWatch(this.fd, directory.watchDescriptor);
    }
    directory.watchDescriptor = NONE;
    this.unwatched.delete(directory);
  }

  drain(listener: WatchListener): void {
    const { bytes, words } = this;
    let length: number;
    do {
      length = libc.read(this.fd, bytes, bytes.length);
      for (let offset = 0; offset < length; offset += EVENT_BYTES + words[offset / 4 + 3]!) {
        const directory = this.directoriesByWatch.get(words[offset / 4]!);
        const events = words[offset / 4 + 1]!;
        if (events & InotifyEvent.OVERFLOW) listener.onOverflow();
        if (!directory || words[offset / 4 + 3] === 0) continue;
        let end = offset + EVENT_BYTES;
        while (bytes[end] !== 0) end++;
        listener.onEvent(directory, bytes.toString('latin1', offset + EVENT_BYTES, end), events);
      }
    } while (length > bytes.length - MAX_EVENT_BYTES);
  }
}
