import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { getErrorCode } from './errors.ts';

/** Resolves to undefined on ENOENT. */
export function readIfPresent(file: string): Promise<Buffer | undefined> {
  return readFile(file).catch((error: unknown) => {
    if (getErrorCode(error) !== 'ENOENT') throw error;
    return undefined;
  });
}

/** Reads a small file as latin1, without a thread pool round trip. Returns null if `file` is not a file. */
export function readIfPresentSync(file: string): string | null {
  return ignoreMissing(() => readFileSync(file, 'latin1'));
}

/** Returns null if `operation` fails because its path is missing or has the wrong file type. */
export function ignoreMissing<Result>(operation: () => Result): Result | null {
  try {
    return operation();
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EISDIR'].includes(getErrorCode(error) ?? '')) return null;
    throw error;
  }
}
