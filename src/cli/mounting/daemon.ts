import { type ChildProcess, fork } from 'node:child_process';
import { closeSync, mkdirSync, openSync, renameSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { containsPath, resolveRealPath } from '../../control/locate.ts';
import { hashMountPoint, getUserStateDirectory } from '../../control/mount-registry.ts';
import { UserError } from '../../core/errors.ts';
import { MAX_LOG_BYTES } from '../../core/limits.ts';
import { getProgramPath } from '../../core/programs.ts';
import type { Launch, LaunchReport } from '../../protocol/launch.ts';
import type { HiveState } from '../../protocol/state.ts';
import { superviseChild } from '../child-process.ts';
import { formatStateDirectoryError } from '../failure.ts';
import { PROGRESS_DELAY_MS, ProgressLine } from '../progress.ts';

const INTERRUPT_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

interface StartedDaemon {
  readonly state: HiveState;
  /** Set only for a foreground daemon. */
  readonly exitCode?: Promise<number>;
}

export function getLogPath(mountPoint: string): string {
  return join(getUserStateDirectory(), 'logs', `${hashMountPoint(mountPoint)}.log`);
}

export async function startDetached(launch: Launch): Promise<StartedDaemon> {
  const daemon = forkDaemon(launch, false);
  const killDaemon = (): boolean => daemon.kill();
  for (const signal of INTERRUPT_SIGNALS) process.on(signal, killDaemon);
  try {
    return { state: await waitUntilServing(daemon, launch, getLogPath(launch.mountPoint)) };
  } finally {
    for (const signal of INTERRUPT_SIGNALS) process.off(signal, killDaemon);
    if (daemon.connected) daemon.disconnect();
    daemon.unref();
  }
}

export async function startAttached(launch: Launch): Promise<StartedDaemon> {
  const daemon = forkDaemon(launch, true);
  const exitCode = superviseChild(daemon);
  // A spawn failure also rejects `waitUntilServing`, which reports it.
  exitCode.catch(() => {});
  return { state: await waitUntilServing(daemon, launch, 'its output above'), exitCode };
}

function forkDaemon(launch: Launch, foreground: boolean): ChildProcess {
  const output = foreground ? 'inherit' : openLog(getLogPath(launch.mountPoint));
  const daemon = fork(getProgramPath('daemon'), [JSON.stringify(launch)], {
    cwd: '/',
    // In the foreground, the output file belongs to the user and must not be truncated.
    env: { ...buildDaemonEnvironment(launch.mountPoint), HIVE_OWN_LOG: foreground ? undefined : '1' },
    // By default, V8 grows each thread's young generation to 48 MB, and the old generation to four times its live
    // size.
    execArgv: ['--max-semi-space-size=4', '--heap-growing-percent=50'],
    detached: !foreground,
    stdio: ['ignore', output, output, 'ipc'],
  });
  if (output !== 'inherit') closeSync(output);
  return daemon;
}

/** Handles the daemon's launch reports until it serves. Rejects only after the daemon has exited. */
function waitUntilServing(daemon: ChildProcess, { repo }: Launch, logLocation: string): Promise<HiveState> {
  const progress = new ProgressLine();
  let failure: string | undefined;
  let task = 'Starting';
  const timer = setInterval(() => progress.show(task), PROGRESS_DELAY_MS);
  return new Promise<HiveState>((resolve, reject) => {
    daemon.on('message', (report: LaunchReport) => {
      if (report.type === 'progress') task = report.text;
      else if (report.type === 'failed') failure = report.message;
      // A daemon that received SIGTERM still completes its startup first.
      else if (!daemon.killed) resolve(report.state);
    });
    daemon.on('error', reject);
    daemon.on('close', (code, signal) => {
      // Node, LevelDB and Git all report the ENOSPC message without identifying the filesystem.
      if (/no space left on device/i.test(failure ?? ''))
        failure = `The disk that holds ${repo} is full. Free some space, and mount again.`;
      if (daemon.killed) failure ??= 'Interrupted, so the repo is not mounted.';
      const exitReason = signal ?? `exit code ${code}`;
      reject(new UserError(failure ?? `Hive stopped while mounting (${exitReason}). See ${logLocation}.`));
    });
  }).finally(() => {
    clearInterval(timer);
    progress.clear();
  });
}

/** The daemon is not an actor, and would deadlock if PATH or TMPDIR pointed into `mountPoint`. */
function buildDaemonEnvironment(mountPoint: string): NodeJS.ProcessEnv {
  const isSafe = (directory: string): boolean =>
    isAbsolute(directory) && !containsPath(mountPoint, resolveRealPath(directory));
  const { PATH = '', TMPDIR = '' } = process.env;
  return {
    ...process.env,
    HIVE_AGENT: undefined,
    PWD: '/',
    // With one malloc arena per thread, freed memory is rarely returned to the OS.
    MALLOC_ARENA_MAX: '2',
    PATH: PATH.split(':').filter(isSafe).join(':'),
    TMPDIR: isSafe(TMPDIR) ? TMPDIR : undefined,
  };
}

function openLog(file: string): number {
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES)
      renameSync(file, `${file}.old`);
    return openSync(file, 'a', 0o600);
  } catch (error) {
    throw new UserError(formatStateDirectoryError(error));
  }
}
