import { spawnSync } from 'node:child_process';
import { readFileSync, statfsSync } from 'node:fs';
import { getErrorCode, UserError } from '../core/errors.ts';
import { pathToText } from '../core/path.ts';

/** Returns the mount points of type `fuse.hive`, including dead ones, without accessing them. */
export function listHiveMounts(): string[] {
  return readFileSync('/proc/self/mountinfo', 'latin1')
    .split('\n')
    .filter((line) => line.includes(' - fuse.hive '))
    .map((line) => pathToText(unescapeOctal(line.split(' ')[4]!)));
}

/** Lazily unmounts `mountPoint`, even if it is dead or busy. */
export function detachMount(mountPoint: string): void {
  const { status, stderr, error } = spawnSync('fusermount3', ['-uz', '--', mountPoint], {
    cwd: '/',
    encoding: 'utf8',
  });
  if (status === 0 || !listHiveMounts().includes(mountPoint)) return;
  throw new UserError(
    `Could not unmount ${mountPoint}: ${error?.message ?? stderr.trim()}. Run "sudo umount -l" on it, then try again.`,
  );
}

/** A mount is dead if its daemon has exited. Every call on it fails, so no program can save there by mistake. */
export function isDeadMount(mountPoint: string): boolean {
  if (!listHiveMounts().includes(mountPoint)) return false;
  try {
    // The kernel never serves `statfs` from a cache.
    statfsSync(mountPoint);
    return false;
  } catch (error) {
    return getErrorCode(error) === 'ENOTCONN' || getErrorCode(error) === 'ECONNABORTED';
  }
}

/** Returns whether `mountPoint` was a dead mount. */
export function detachDeadMount(mountPoint: string): boolean {
  const isDead = isDeadMount(mountPoint);
  if (isDead) detachMount(mountPoint);
  return isDead;
}

function unescapeOctal(field: string): string {
  return field.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)));
}
