import { accessSync, constants, existsSync, mkdirSync, readFileSync, rmdirSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { containsPath, resolveRealPath } from '../../control/locate.ts';
import { isOnPath } from '../../control/on-path.ts';
import { replaceFile } from '../../control/replace-file.ts';
import { getErrorCode, getErrorMessage, UserError } from '../../core/errors.ts';
import { CLIENTS, type Client } from './clients.ts';
import type { ConfigEdit } from './edits.ts';

/** `before` and `after` are latin1 byte strings, so unedited bytes are preserved in any encoding. */
export interface FileChange {
  readonly file: string;
  readonly path: string;
  readonly labels: string[];
  readonly before: string | undefined;
  after: string;
}

const BOM = '\xef\xbb\xbf';

export function detectClients(root: string): Client[] {
  return Object.values(CLIENTS).filter(
    ({ programs, directories }) =>
      programs.some(isOnPath) || directories.some((name) => existsSync(resolveConfigPath(root, name))),
  );
}

/** Writes nothing, so a file that cannot be edited aborts the setup before any change. */
export function planChanges(
  root: string,
  edits: readonly ConfigEdit[],
  action: 'add' | 'remove',
): FileChange[] {
  const changes = new Map<string, FileChange>();
  for (const edit of edits) {
    const path = resolveRealPath(resolveConfigPath(root, edit.file));
    try {
      if (!edit.file.startsWith('~/') && !containsPath(root, path)) {
        if (action === 'remove') continue;
        throw new UserError(`it is a link to ${path}, outside the repo`);
      }
      const change = changes.get(path) ?? createEmptyChange(edit.file, path);
      // CLAUDE.md is often a link to AGENTS.md.
      if (change.file !== edit.file) continue;
      changes.set(path, change);
      if (change.after.includes('\0')) throw new UserError('it is not UTF-8 text');
      const bom = change.after.startsWith(BOM) ? BOM : '';
      const text = change.after.slice(bom.length);
      const edited = edit[action](text);
      if (edited === text) continue;
      change.labels.push(edit.label);
      change.after = edited && bom + edited;
    } catch (error) {
      throw new UserError(
        `Cannot edit ${edit.file}: ${getErrorMessage(error)}. Fix it, or name only the other agents. Nothing was changed.`,
      );
    }
  }
  return [...changes.values()].filter(({ labels }) => labels.length > 0);
}

export function applyChange(root: string, { file, path, before, after }: FileChange): void {
  try {
    if (after === '') return removeWithEmptyDirectories(file.startsWith('~/') ? dirname(path) : root, path);
    mkdirSync(dirname(path), { recursive: true });
    // An atomic rename would ignore the file's write permission.
    if (before !== undefined) accessSync(path, constants.W_OK);
    replaceFile(path, Buffer.from(after, 'latin1'));
  } catch (error) {
    const remedy =
      getErrorCode(error) === 'EBUSY'
        ? `See "hive why ${file}"`
        : 'Check its permissions and the free space there';
    throw new UserError(
      `Cannot write ${file} (${getErrorCode(error)}). ${remedy}, and run "hive setup" again.`,
    );
  }
}

function removeWithEmptyDirectories(rootDirectory: string, path: string): void {
  rmSync(path);
  try {
    for (let directory = dirname(path); directory !== rootDirectory; directory = dirname(directory))
      rmdirSync(directory);
  } catch (error) {
    if (getErrorCode(error) !== 'ENOTEMPTY') throw error;
  }
}

function createEmptyChange(file: string, path: string): FileChange {
  const before = existsSync(path) ? readFileSync(path, 'latin1') : undefined;
  return { file, path, labels: [], before, after: before ?? '' };
}

function resolveConfigPath(root: string, file: string): string {
  return file.startsWith('~/') ? join(homedir(), file.slice(2)) : join(root, file);
}
