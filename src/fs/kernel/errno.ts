import { constants } from 'node:os';
import koffi from 'koffi';

export const ERRNO = constants.errno;

/** Thrown to fail a request with `errno`. One instance per code is reused, since capturing a stack trace is slow. */
export class ErrnoError extends Error {
  constructor(readonly errno: number) {
    super(`errno ${errno}`);
  }
}

const errorsByErrno: ErrnoError[] = [];

export function getErrnoError(errno: number): ErrnoError {
  return (errorsByErrno[errno] ??= new ErrnoError(errno));
}

export function getLastErrno(): number {
  return koffi.errno();
}

/** Returns the `result` of a C call, or throws its errno if `result` is negative. */
export function checkSyscall(result: number): number {
  if (result < 0) throw getErrnoError(getLastErrno());
  return result;
}

/** Returns undefined if `task` throws an ErrnoError, as when a directory was just deleted or made inaccessible. */
export function ignoreErrno<T>(task: () => T): T | undefined {
  try {
    return task();
  } catch (error) {
    if (error instanceof ErrnoError) return undefined;
    throw error;
  }
}
