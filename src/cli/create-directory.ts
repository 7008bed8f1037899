import { mkdirSync, rmdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { containsPath } from '../control/locate.ts';
import { getErrorCode, UserError } from '../core/errors.ts';

/** Creates `path` recursively. Returns a function that removes the created directories that are still empty. */
export function createDirectory(path: string, mode?: number): () => void {
  let topmost: string | undefined;
  try {
    topmost = mkdirSync(path, { recursive: true, mode });
  } catch (error) {
    throw new UserError(
      `Cannot create ${path} (${getErrorCode(error)}). Choose a directory that you may write to.`,
    );
  }
  return () => {
    try {
      for (let directory = path; topmost && containsPath(topmost, directory); directory = dirname(directory))
        rmdirSync(directory);
    } catch {
      // Another process has added entries.
    }
  };
}
