import { callDaemon } from '../../control/client.ts';
import { unregisterMount, listRegisteredMounts } from '../../control/mount-registry.ts';
import { getErrorMessage, UserError } from '../../core/errors.ts';
import { detachDeadMount, listHiveMounts, isDeadMount } from '../../fs/mount-table.ts';
import type { Launch } from '../../protocol/launch.ts';
import { reportFailure } from '../failure.ts';
import { findFuseProblem } from '../fuse-check.ts';
import { createDirectory } from '../create-directory.ts';
import { printLines } from '../output.ts';
import { findSettingProblems } from '../setting-problems.ts';
import { registerAndReportMount } from './report-mount.ts';
import { validateMountPaths, validateMountPoint } from './validate-mount-paths.ts';
import { startAttached, startDetached } from './daemon.ts';

export async function mountRepo(launch: Launch, foreground: boolean): Promise<void> {
  const { mountPoint } = launch;
  validateMountPaths(launch);
  // Keep a dead mount until a new daemon replaces it. Writes to the underlying directory would succeed without
  // reaching the repo.
  const isDead = isDeadMount(mountPoint);
  if (!isDead && listHiveMounts().includes(mountPoint)) return confirmMounted(launch);
  if (!isDead) validateMountPoint(mountPoint);
  const problem = findFuseProblem();
  if (problem) throw new UserError(problem);

  const removeMountPoint = isDead ? undefined : createDirectory(mountPoint);
  const [{ state, exitCode }, problems] = await Promise.all([
    foreground ? startAttached(launch) : startDetached(launch),
    findSettingProblems(launch.repo),
  ]).catch((error: unknown) => {
    if (!isDead) detachDeadMount(mountPoint);
    removeMountPoint?.();
    throw error;
  });
  registerAndReportMount(launch, state, problems);
  if (!exitCode) return;

  const code = await exitCode;
  if (code !== 0) {
    throw new UserError(`Hive stopped with exit code ${code}. The next mount recovers uncommitted work.`);
  }
  unregisterMount(mountPoint);
}

/** Mounts every registered mount, continuing after a failure. */
export async function mountAllRegistered(): Promise<void> {
  const launches = listRegisteredMounts();
  if (launches.length === 0) printLines('No mounts are registered. Create one with "hive mount REPO DIR".');
  for (const launch of launches) {
    await mountRepo(launch, false).catch((error) => {
      const { mountPoint } = launch;
      reportFailure(
        `${getErrorMessage(error)}\n${mountPoint} is not mounted. To unregister it, run "hive unmount" on it.`,
      );
    });
  }
}

async function confirmMounted({ repo, mountPoint, ...flags }: Launch): Promise<void> {
  const state = await callDaemon(mountPoint, 'state', {});
  if (state.repo !== repo) {
    throw new UserError(
      `${mountPoint} is the mount of ${state.repo}. Choose another directory, or unmount it first.`,
    );
  }
  const current = { ...listRegisteredMounts().find((launch) => launch.mountPoint === mountPoint), ...state };
  const names = ['autoPush', 'autoCommit', 'quietMs'] as const;
  if (names.some((name) => flags[name] !== undefined && flags[name] !== current[name])) {
    throw new UserError(
      `${mountPoint} is mounted with other settings. Run "hive unmount" first to change them.`,
    );
  }
  printLines(`${repo} is already mounted at ${mountPoint}.`);
}
