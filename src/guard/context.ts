import type { LRUCache } from 'lru-cache';
import type { Actor, Identity, ProcessId } from '../agents/identity.ts';
import type { Path } from '../core/path.ts';
import type { Snapshot } from '../core/snapshot.ts';
import type { Content } from '../core/version.ts';
import type { Mount } from '../fs/gate.ts';
import type { Classifier } from '../paths/classifier.ts';
import type { EventQueue } from './event-queue.ts';
import { type PathClassification, type FileWrite } from './events.ts';
import type { LocalLockTable } from './local-lock-table.ts';
import type { OpenFileTable } from './open-file-table.ts';
import type { ReadTracker } from './read-tracker.ts';

/** Synchronous access to the files of the backing repo. */
export interface Disk {
  /** Returns undefined if the file is too large or unreadable. A directory or special file counts as absent. */
  capture(path: Path): Snapshot | undefined;
  /** Lists the files and symlinks at or below `path`. */
  listFilesWithin(path: Path, shouldSkipDirectory: (directory: Path) => boolean): Path[];
  /** Writes `content` to a staging file for the next `put`, which then needs no free space. */
  stage(content: Content): NonNullable<FileWrite['content']>;
  /**
   * Atomically replaces `path`, with the permissions of `permissionsFrom` (default: `path`). Returns false on
   * a type conflict with an existing directory, file or symlink.
   */
  put(path: Path, content: FileWrite['content'], permissionsFrom?: Path): boolean;
}

export interface Processes {
  /** Returns undefined while the lookup is pending: the request must be deferred. */
  identify(tid: number, exact: boolean, path?: Path): Identity | undefined;
  isAlive(process: ProcessId): boolean;
  /** Returns the actors whose process has exited since the last call. */
  reap(): Actor[];
}

/** All of the guard's I/O, injected so that the simulator can replace it. */
export interface GuardPorts {
  readonly mount: Pick<
    Mount,
    'retryDeferredRequests' | 'processExternalChanges' | 'notifyWriteApplied' | 'refreshWatches'
  >;
  readonly disk: Disk;
  readonly processes: Processes;
  readonly classifier: Classifier;
  readonly quietMs: number;
  readonly now: () => number;
}

export interface GuardContext extends GuardPorts {
  readonly eventQueue: EventQueue;
  readonly lockTable: LocalLockTable;
  readonly readTracker: ReadTracker;
  readonly openFiles: OpenFileTable;
  /** When the newest ignored files were created. Renaming one at once is how a program saves. */
  readonly localFileCreationTimes: LRUCache<Path, number>;
}

/** Returns true if `path` has no open write handle and no change event after `eventSequence`. */
export function isPathUnchangedSince(
  { openFiles, eventQueue }: GuardContext,
  path: Path,
  eventSequence: number,
): boolean {
  return !openFiles.get(path) && !eventQueue.hasPathChangedSince(path, eventSequence);
}

export function classifyPath({ classifier }: GuardContext, path: Path): PathClassification {
  return {
    class: classifier.getPathClass(path),
    tracked: classifier.isTracked(path),
  };
}
