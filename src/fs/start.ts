import { execFile } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { UserError } from '../core/errors.ts';
import { createEventFd, signalEventFd } from './event-fd.ts';
import { runFsync } from './fsync.ts';
import { loadChannelOpener } from './kernel/channel.ts';
import { libc } from './kernel/libc.ts';
import { detachDeadMount, detachMount, listHiveMounts } from './mount-table.ts';
import { NotifierProcess } from './notifier/notifier-process.ts';
import { type PathMapping, Signal, type WorkerMessage, type WorkerSettings } from './settings.ts';
import { UnderlyingDirectory } from './underlying-directory.ts';

export type { PathMapping };

const WRITE_BACK_TIMEOUT_MS = 10_000;

export interface MountOptions {
  /** Absolute text paths. */
  readonly root: string;
  readonly mountPoint: string;
  readonly pathMappings: readonly PathMapping[];
  /** The worker's file, which calls `serveMount`. */
  readonly program: string;
  /** Passed to the gate factory. May be a promise, which is awaited while the worker loads. */
  readonly data: unknown;
}

export interface RunningMount {
  post(message: unknown): void;
  /** Messages received before the first listener is added are buffered for it. */
  onMessage(listener: (message: unknown) => void): void;
  /** Unmounts lazily, so open files and working directories in the mount do not prevent it. */
  unmount(): Promise<void>;
  /** Describes any files in the underlying directory, which the mount hides. */
  getProblems(): string[];
  /** Also resolves after an external unmount. Rejects if the worker crashes, which leaves a dead mount. */
  readonly ended: Promise<void>;
}

/** Mounts, replacing any dead mount, and resolves once requests are being served. */
export async function startMount(options: MountOptions): Promise<RunningMount> {
  const worker = new Worker(options.program);
  let workerError: Error | undefined;
  worker.on('error', (error: Error) => (workerError = error));
  const exited = new Promise((resolve) => worker.once('exit', resolve));
  const { data, mountPoint, deviceFd, underlyingDirectory } = await attachMount(options).catch(
    async (error: unknown) => {
      await worker.terminate();
      throw error;
    },
  );
  // Never closed: another thread may still signal it, and must not write to a file that reuses the fd number.
  const wakeupFd = createEventFd();
  const signals = new Int32Array(new SharedArrayBuffer(8));
  const setSignal = (index: number, value: number): void => {
    Atomics.store(signals, index, value);
    signalEventFd(wakeupFd);
  };
  const stop = (): void => setSignal(Signal.STOP, 1);
  const notifier = new NotifierProcess(mountPoint, (pid) => setSignal(Signal.NOTIFIER_PID, pid));
  const { root, pathMappings } = options;
  worker.postMessage({
    root,
    pathMappings,
    data,
    mountPoint,
    deviceFd,
    wakeupFd,
    notifierPipeFd: notifier.writeFd,
    signals,
  } satisfies WorkerSettings);
  // An exiting process joins its workers, and this one may be blocked in `poll`.
  process.on('exit', stop);

  let isRunning = true;
  const ended = exited.then(() => {
    isRunning = false;
    process.off('exit', stop);
    notifier.stop();
    // Aborts every pending request.
    libc.close(deviceFd);
    if (workerError) throw workerError;
  });

  const listeners: ((message: unknown) => void)[] = [];
  const bufferedMessages: unknown[] = [];
  const serving = new Promise<void>((resolve) => {
    worker.on('message', (workerMessage: WorkerMessage) => {
      if (workerMessage === 'serving') resolve();
      else if ('fsync' in workerMessage)
        runFsync(workerMessage.fsync, () => (isRunning ? deviceFd : undefined));
      else if (listeners.length === 0) bufferedMessages.push(workerMessage.message);
      else for (const listener of listeners) listener(workerMessage.message);
    });
  });
  await Promise.race([serving, ended]);

  return {
    ended,
    getProblems: () => underlyingDirectory.getProblems(),
    post(message) {
      worker.postMessage(message);
      signalEventFd(wakeupFd);
    },
    onMessage(listener) {
      listeners.push(listener);
      for (const message of bufferedMessages.splice(0)) listener(message);
    },
    async unmount() {
      try {
        if (isRunning) await writeBackDirtyPages(mountPoint);
        if (isRunning) detachMount(mountPoint);
      } finally {
        stop();
      }
      await ended;
    },
  };
}

/** Flushes writes to mapped files, which may exist only in the page cache and would be lost on unmount. */
async function writeBackDirtyPages(mountPoint: string): Promise<void> {
  const synced = new Promise((resolve) => execFile('sync', ['-f', mountPoint], resolve));
  await Promise.race([synced, sleep(WRITE_BACK_TIMEOUT_MS, undefined, { ref: false })]);
}

async function attachMount(
  options: MountOptions,
): Promise<
  Pick<WorkerSettings, 'data' | 'mountPoint' | 'deviceFd'> & { underlyingDirectory: UnderlyingDirectory }
> {
  const data = await options.data;
  const openChannel = loadChannelOpener();
  // Until the channel is open, writes to the mount point reach the underlying directory, so keep this section fast.
  if (!detachDeadMount(options.mountPoint) && listHiveMounts().includes(options.mountPoint))
    throw new UserError(
      `${options.mountPoint} has just been mounted by another command. Choose another directory.`,
    );
  const mountPoint = realpathSync(options.mountPoint);
  const underlyingDirectory = new UnderlyingDirectory(mountPoint);
  return {
    data,
    mountPoint,
    underlyingDirectory,
    deviceFd: openChannel(mountPoint, 'fsname=hive,subtype=hive'),
  };
}
