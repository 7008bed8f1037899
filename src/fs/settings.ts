import type { Path } from '../core/path.ts';
import type { FsyncRequest } from './fsync.ts';

/** Serves `path` in the mount from `target`, an absolute text path, instead of from the repo's entry. */
export interface PathMapping {
  readonly path: Path;
  readonly target: string;
}

/** The initial message from the main thread to the serving thread. */
export interface WorkerSettings<Data = unknown> {
  readonly root: string;
  readonly mountPoint: string;
  readonly pathMappings: readonly PathMapping[];
  readonly deviceFd: number;
  readonly wakeupFd: number;
  /** The write end of the notifier's stdin pipe. */
  readonly notifierPipeFd: number;
  /** Shared memory, with a word for each `Signal`. */
  readonly signals: Int32Array;
  readonly data: Data;
}

export const Signal = { STOP: 0, NOTIFIER_PID: 1 } as const;

/** A message from the serving thread to the main thread. */
export type WorkerMessage = 'serving' | { readonly message: unknown } | { readonly fsync: FsyncRequest };
