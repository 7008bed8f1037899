import { lstatSync, readFileSync, statSync } from 'node:fs';

/** Reads an ignore or attributes file outside the worktree, as latin1. */
export function readCommonRules(file: string | Buffer): string {
  return readRules(file, statSync);
}

/** Like Git, does not follow a symlink in the worktree. Its target could be inside the mount. */
export function readWorktreeRules(file: Buffer): string {
  return readRules(file, lstatSync);
}

/** Like Git, treats an unreadable file as empty. */
function readRules(file: string | Buffer, stat: typeof statSync): string {
  try {
    return stat(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, 'latin1') : '';
  } catch {
    return '';
  }
}
