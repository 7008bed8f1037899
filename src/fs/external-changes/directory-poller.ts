import type { Path } from '../../core/path.ts';
import { ignoreErrno } from '../kernel/errno.ts';
import { S_IFDIR, toCString } from '../kernel/libc.ts';
import { Stat } from '../kernel/stat.ts';
import { readAllDirents } from '../listing.ts';
import type { Directory } from '../node.ts';
import type { WatcherContext } from './context.ts';
import { InotifyEvent, type InotifyWatches, type WatchListener } from './inotify.ts';

const ROUND_PAUSE_MS = 400;
const SLICE_MS = 2;
/** Keeps the scan of a large tree to about a tenth of a core. */
const SLICE_PAUSE_MS = 20;

/** The fallback for directories without an inotify watch: compares entry fingerprints with the previous scan. */
export class DirectoryPoller {
  private readonly fingerprints = new WeakMap<Directory, Map<Path, number>>();
  /** Separate from `backing.stat`, which a handler may be about to send. */
  private readonly statBuffer = new Stat();
  private remainingDirectories: Directory[] = [];
  private nextScanAt = 0;

  constructor(
    private readonly context: WatcherContext,
    private readonly watches: InotifyWatches,
    private readonly listener: WatchListener,
  ) {}

  /** Returns the delay in milliseconds until the next call is due. */
  runSlice(): number {
    for (const directory of this.watches.newlyUnwatched.splice(0)) this.scanDirectory(directory);
    if (this.watches.unwatched.size === 0) return Infinity;
    const startedAt = performance.now();
    if (startedAt < this.nextScanAt) return this.nextScanAt - startedAt;
    if (this.remainingDirectories.length === 0) this.remainingDirectories = [...this.watches.unwatched];
    while (this.remainingDirectories.length > 0 && performance.now() - startedAt < SLICE_MS)
      this.scanDirectory(this.remainingDirectories.pop()!);
    const pauseMs = this.remainingDirectories.length > 0 ? SLICE_PAUSE_MS : ROUND_PAUSE_MS;
    this.nextScanAt = performance.now() + pauseMs;
    return pauseMs;
  }

  /** Records the current fingerprint of `name`, so that the next scan does not report it. */
  updateFingerprint(directory: Directory, name: Path): void {
    const fingerprints = this.fingerprints.get(directory);
    if (!fingerprints) return;
    const fingerprint = this.getFingerprint(directory, name);
    if (fingerprint === undefined) fingerprints.delete(name);
    else fingerprints.set(name, fingerprint);
  }

  private scanDirectory(directory: Directory): void {
    const { backing, gate } = this.context;
    if (
      !this.watches.unwatched.has(directory) ||
      (directory.name !== '' && !gate.shouldWatch(directory.path))
    )
      return;
    const previous = this.fingerprints.get(directory);
    const current = new Map<Path, number>();
    for (const { name } of ignoreErrno(() => readAllDirents(backing, directory)) ?? []) {
      const fingerprint = this.getFingerprint(directory, name);
      if (fingerprint === undefined) continue;
      current.set(name, fingerprint);
      if (previous && previous.get(name) !== fingerprint) {
        this.listener.onEvent(
          directory,
          name,
          previous.has(name) ? InotifyEvent.MOVED_TO : InotifyEvent.CREATE,
        );
      }
    }
    for (const name of previous?.keys() ?? []) {
      if (!current.has(name)) this.listener.onEvent(directory, name, InotifyEvent.DELETE);
    }
    this.fingerprints.set(directory, current);
    backing.pruneFds();
  }

  private getFingerprint(directory: Directory, name: Path): number | undefined {
    const stat = this.statBuffer;
    const { backing } = this.context;
    const found = ignoreErrno(
      () =>
        stat.load(backing.getDirectoryFd(directory), toCString(backing.resolveName(directory, name))) === 0,
    );
    if (!found) return undefined;
    return stat.format === S_IFDIR ? stat.generation : stat.fingerprint;
  }
}
