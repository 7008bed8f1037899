import { chmodSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';

/**
 * Atomically replaces `file` with `content`, preserving the mode of an existing file. `write-file-atomic` is
 * unsuitable: it ignores short writes, so on a full disk it renames a truncated file into place.
 */
export function replaceFile(file: string, content: string | Buffer): void {
  const temporaryFile = `${file}.${process.pid}.tmp`;
  const mode = statSync(file, { throwIfNoEntry: false })?.mode;
  try {
    writeFileSync(temporaryFile, content, { mode, flush: true });
    if (mode !== undefined) chmodSync(temporaryFile, mode);
    renameSync(temporaryFile, file);
  } finally {
    rmSync(temporaryFile, { force: true });
  }
}
