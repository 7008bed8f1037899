import { isWithin, type Path } from '../core/path.ts';
import type { Change } from '../fs/gate.ts';

const HIVE_STATE_PATTERN = /^\.git\/(worktrees\/[^/]+\/)?hive($|\/)/;
const HISTORY_PATTERN =
  /^\.git($|\/(HEAD|config|index|packed-refs|shallow|commondir|gitdir|sharedindex\.\w+)$|\/(objects|refs|reftable|logs|modules|worktrees|lfs)($|\/))/;
/** Git libraries create and remove these files, and users delete stale ones manually. */
const TEMPORARY_FILE_PATTERN = /\.lock$|\/tmp[_/][^/]*$/;
const HEAD_STATE_PATTERN =
  /^\.git\/(HEAD|index|packed-refs|refs\/heads\/.*|(logs\/)?refs\/stash|reftable\/.*|[A-Z_]+_HEAD|rebase-\w+|sequencer)$/;

export function isInGitDirectory(path: Path): boolean {
  return isWithin(path, '.git');
}

export function modifiesHiveState(change: Change): boolean {
  return HIVE_STATE_PATTERN.test(change.path) || ('from' in change && HIVE_STATE_PATTERN.test(change.from));
}

/** Only Git may make such a change, so that `rm -rf` of the mount does not delete the history. */
export function removesHistory(change: Change): boolean {
  const removedPath = change.kind === 'remove' ? change.path : change.kind === 'rename' ? change.from : '';
  return HISTORY_PATTERN.test(removedPath) && !TEMPORARY_FILE_PATTERN.test(removedPath);
}

/** Returns true if a change to `path` may indicate a new branch, HEAD, stash or in-progress operation. */
export function isHeadStateFile(path: Path): boolean {
  return HEAD_STATE_PATTERN.test(path) && !path.endsWith('.lock');
}

/**
 * Git reads these files before it modifies anything, and aborts if the read fails. A linked worktree's refs
 * are outside the mount, so there the abort point is `commondir`.
 */
export function isGitAbortPoint(path: Path): boolean {
  return path === '.git/index' || path === '.git/commondir';
}

export function isGitConfig(path: Path): boolean {
  return path === '.git/config';
}

export function isHeadStateDirectory(directory: Path): boolean {
  return /^\.git(\/(info|reftable|refs(\/heads(\/.*)?)?))?$/.test(directory);
}
