import { closeSync, openSync, readFileSync, readlinkSync, readSync } from 'node:fs';
import type { ProcessId } from './identity.ts';

// `stat`, `status` and `cwd` do not take a process's mmap lock, so they are safe on the serving thread.

export interface ProcessStat extends ProcessId {
  readonly comm: string;
  readonly parentPid: number;
  readonly session: number;
  readonly hasTerminal: boolean;
  readonly threadCount: number;
  /** True only for the thread group leader. */
  readonly isMainThread: boolean;
  readonly isZombie: boolean;
  /** Forked, and still running its parent's program. */
  readonly isForkWithoutExec: boolean;
  /** The program's name and memory layout. A fork keeps it and an exec changes it. */
  readonly layout: string;
}

const PF_FORKNOEXEC = 0x40;
const buffer = Buffer.alloc(64 * 1024);

/**
 * Returns `''` if the process has exited. Reuses one buffer, which is several times faster than
 * `readFileSync`.
 */
export function readProcFile(pid: number, name: string, encoding: 'utf8' | 'latin1' = 'latin1'): string {
  const text = ignoreErrors(() => {
    const fd = openSync(`/proc/${pid}/${name}`, 'r');
    try {
      const size = readSync(fd, buffer, 0, buffer.length, 0);
      return size < buffer.length ? buffer.toString(encoding, 0, size) : readFileSync(fd, encoding);
    } finally {
      closeSync(fd);
    }
  });
  return text ?? '';
}

/** See proc_pid_stat(5). Returns undefined if the thread or process has exited. */
export function readProcessStat(pid: number): ProcessStat | undefined {
  const line = readProcFile(pid, 'stat', 'utf8');
  if (!line) return undefined;
  const commEnd = line.lastIndexOf(')');
  const comm = line.slice(line.indexOf('(') + 1, commEnd);
  const fields = line.slice(commEnd + 2).split(' ');
  const getField = (fieldNumber: number): string => fields[fieldNumber - 3] ?? '';
  const threadCount = Number(getField(20));
  return {
    pid,
    startTime: getField(22),
    comm,
    parentPid: Number(getField(4)),
    session: Number(getField(6)),
    hasTerminal: getField(7) !== '0',
    threadCount,
    isMainThread: getField(38) !== '-1',
    isZombie: (getField(3) === 'Z' || getField(3) === 'X') && threadCount <= 1,
    isForkWithoutExec: (Number(getField(9)) & PF_FORKNOEXEC) !== 0,
    layout: `${getField(26)} ${getField(28)} ${getField(48)} ${getField(50)} ${getField(51)} ${comm}`,
  };
}

export function isAlive(process: ProcessId): boolean {
  const stat = readProcessStat(process.pid);
  return stat?.startTime === process.startTime && !stat.isZombie;
}

/** Returns true if `before` and `after` agree in every field that determines an identity. */
export function hasSameIdentity(before: ProcessStat, after: ProcessStat): boolean {
  return (
    before.startTime === after.startTime &&
    before.layout === after.layout &&
    before.isForkWithoutExec === after.isForkWithoutExec &&
    before.session === after.session &&
    before.hasTerminal === after.hasTerminal
  );
}

export function readThreadGroupStat(tid: number): ProcessStat | undefined {
  const pid = /^Tgid:\s*(\d+)/m.exec(readProcFile(tid, 'status'))?.[1];
  return pid === undefined ? undefined : readProcessStat(Number(pid));
}

/** Returns a latin1 byte string, like `Path`. */
export function readWorkingDirectory(pid: number): string | undefined {
  return ignoreErrors(() => readlinkSync(`/proc/${pid}/cwd`, 'latin1'));
}

export function getProcessKey(process: ProcessId): string {
  return `${process.pid}:${process.startTime}`;
}

/**
 * Returns undefined if `operation` throws: a process can exit at any time, and another user's `/proc` files
 * are unreadable.
 */
export function ignoreErrors<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch {
    return undefined;
  }
}
