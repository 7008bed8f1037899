import { lstatSync, realpathSync, statfsSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { getErrorCode, UserError } from '../core/errors.ts';
import { listRegisteredMounts } from './mount-registry.ts';

const FUSE_MAGIC = 0x65735546;

export interface MountLocation {
  readonly mount: string;
  /** Decoded path relative to the repo root, which is `''`. */
  readonly path: string;
  /** False if the daemon is not running. */
  readonly alive: boolean;
}

/** The mount's daemon has exited, or the filesystem is no longer mounted. */
export class MountDisconnectedError extends UserError {
  constructor(mount: string) {
    super(
      `Hive has stopped serving ${mount}. Your work is safe in the repo. ` +
        'Run "hive mount" to remount it, then enter the directory again.',
    );
  }
}

export function getControlFilePath(mount: string): string {
  return join(mount, '.hive/control');
}

/**
 * Returns the mount that contains `directory`, or whose repo does. If `directory` is undefined, searches from
 * the working directory, then falls back to this user's only mount.
 */
export function findMount(directory?: string): string {
  const location = findMountLocation(directory);
  if (!location.alive) throw new MountDisconnectedError(location.mount);
  return location.mount;
}

/** Like `findMount`, but also returns a dead mount. */
export function findMountLocation(directory?: string): MountLocation {
  const start = resolveRealPath(directory ?? getWorkingDirectory());
  const location = locatePath(start);
  if (location) return location;

  const mounts = directory === undefined ? listRegisteredMounts().map(({ mountPoint }) => mountPoint) : [];
  if (mounts.length === 1) return createLocation(mounts[0]!, '');
  const remedy =
    mounts.length === 0
      ? 'Mount a repo with "hive mount REPO DIR", or name a mount with -C DIR.'
      : `Enter one, or name it with -C DIR: ${mounts.join(', ')}`;
  throw new UserError(`${start} is not in a Hive mount. ${remedy}`);
}

/** Locates the canonical absolute `path` in a mount or in its underlying repo. `path` need not exist. */
export function locatePath(path: string): MountLocation | undefined {
  const mount = findEnclosingMount(path);
  if (mount !== undefined) return createLocation(mount, relative(mount, path));

  const [nearest] = listRegisteredMounts()
    .flatMap((launch) => [launch.mountPoint, launch.repo].map((root) => ({ ...launch, root })))
    .filter(({ root }) => containsPath(root, path))
    .map(({ mountPoint, root }) => createLocation(mountPoint, relative(root, path)))
    .sort((a, b) => a.path.length - b.path.length || Number(b.alive) - Number(a.alive));
  return nearest;
}

/** Returns true if `path` equals `directory` or is a descendant of it. Both must be absolute. */
export function containsPath(directory: string, path: string): boolean {
  return relative(directory, path).split('/')[0] !== '..';
}

/** Resolves symlinks in the longest accessible prefix of `path`, and appends the remainder unchanged. */
export function resolveRealPath(path: string): string {
  const absolute = path.startsWith('/') ? resolve(path) : resolve(getWorkingDirectory(), path);
  try {
    return realpathSync.native(absolute);
  } catch {
    return join(resolveRealPath(dirname(absolute)), basename(absolute));
  }
}

export function getWorkingDirectory(): string {
  try {
    return process.cwd();
  } catch {
    // The working directory is in a detached mount, but the shell's $PWD still has its path.
    if (process.env.PWD?.startsWith('/')) return process.env.PWD;
    throw new UserError('The working directory no longer exists. Change to another, or use -C DIR.');
  }
}

function createLocation(mount: string, path: string): MountLocation {
  return { mount, path, alive: probeMount(mount) === 'serving' };
}

/**
 * Probes the ancestors of `path` instead of the mount table: a sandbox may hide /proc, or list its bind mounts
 * there.
 */
export function findEnclosingMount(path: string): string | undefined {
  for (let directory = path; directory !== '/'; directory = dirname(directory)) {
    const status = probeMount(directory);
    if (status === 'serving' || (status === 'dead' && probeMount(dirname(directory)) !== 'dead'))
      return directory;
  }
  return undefined;
}

function probeMount(directory: string): 'serving' | 'dead' | 'other' {
  try {
    const isMount =
      lstatSync(getControlFilePath(directory)).isFile() && statfsSync(directory).type === FUSE_MAGIC;
    return isMount ? 'serving' : 'other';
  } catch (error) {
    return getErrorCode(error) === 'ENOTCONN' ? 'dead' : 'other';
  }
}
