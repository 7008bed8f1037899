import { UsageError } from '../core/errors.ts';
import { MAX_PATH_BYTES } from '../core/limits.ts';
import { type Path, pathFromText } from '../core/path.ts';
import { isSafePath } from '../protocol/safe-path.ts';

/** Parses a request's path argument. An empty `text` is the repo root. */
export function parseRepoPath(text: string): Path {
  const path = pathFromText(text);
  if (path === '' || isSafePath(path)) return path;
  if (path.length > MAX_PATH_BYTES)
    throw new UsageError(
      `That path has ${path.length} bytes, and the limit is ${MAX_PATH_BYTES}. Name its directory.`,
    );
  throw new UsageError(
    `${text} is not a path that Hive shares. Name one in the repo, outside .git and .hive.`,
  );
}
