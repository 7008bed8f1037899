import { accessSync, constants, lstatSync, readdirSync, statSync } from 'node:fs';
import { containsPath, resolveRealPath } from '../../control/locate.ts';
import { getUserStateDirectory } from '../../control/mount-registry.ts';
import { getErrorCode, UserError } from '../../core/errors.ts';
import type { Launch } from '../../protocol/launch.ts';
import { listHiveMounts } from '../../fs/mount-table.ts';
import { formatList } from '../format.ts';

const MOUNT_POINT_ADVICE = 'Choose a new or empty directory beside the repo.';

/** Rejects nested paths: the daemon must never access its own mount, and files under `mountPoint` would be hidden. */
export function validateMountPaths({ repo, mountPoint }: Launch): void {
  const mounts = listHiveMounts();
  const mountContainingRepo = mounts.find((mount) => containsPath(mount, repo));
  if (mountContainingRepo) {
    throw new UserError(
      `${repo} is in the Hive mount ${mountContainingRepo}. Work there, or name the real repo, which "hive status" shows.`,
    );
  }
  const repoStats = statSync(repo, { throwIfNoEntry: false });
  if (!repoStats) throw new UserError(`"${repo}" does not exist. Name the directory of a Git repo.`);
  if (!repoStats.isDirectory())
    throw new UserError(`${repo} is not a directory. Name the directory of a Git repo.`);

  if (mountPoint === repo) throw new UserError(`The mount point is the repo itself. ${MOUNT_POINT_ADVICE}`);
  if (containsPath(repo, mountPoint))
    throw new UserError(`${mountPoint} is inside the repo. ${MOUNT_POINT_ADVICE}`);
  if (containsPath(mountPoint, repo))
    throw new UserError(`${mountPoint} contains the repo. ${MOUNT_POINT_ADVICE}`);
  if (containsPath(mountPoint, resolveRealPath(getUserStateDirectory()))) {
    throw new UserError(
      `${mountPoint} would hide Hive's own files in ${getUserStateDirectory()}. ${MOUNT_POINT_ADVICE}`,
    );
  }
  const parentMount = mounts.find((mount) => mount !== mountPoint && containsPath(mount, mountPoint));
  if (parentMount)
    throw new UserError(`${mountPoint} is inside the Hive mount ${parentMount}. ${MOUNT_POINT_ADVICE}`);
}

export function validateMountPoint(mountPoint: string): void {
  const problem = findMountPointProblem(mountPoint);
  if (problem) throw new UserError(`${mountPoint} ${problem}`);
}

function findMountPointProblem(mountPoint: string): string | undefined {
  try {
    if (!lstatSync(mountPoint, { throwIfNoEntry: false })) return undefined;
    const names = readdirSync(mountPoint);
    if (names.length > 0)
      return `is not empty: it contains ${formatList(names)}. Move that away, or choose a new or empty directory.`;
    accessSync(mountPoint, constants.W_OK);
    return undefined;
  } catch (error) {
    if (getErrorCode(error) === 'ENOENT') return `is a dangling symlink. ${MOUNT_POINT_ADVICE}`;
    if (getErrorCode(error) === 'ENOTDIR') return `is not a directory. ${MOUNT_POINT_ADVICE}`;
    return `cannot be used (${getErrorCode(error)}). Choose a new or empty directory that you may write to.`;
  }
}
