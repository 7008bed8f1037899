import { readFileSync } from 'node:fs';
import { release } from 'node:os';
import manifest from '../../package.json' with { type: 'json' };
import { runAgentChecks } from '../agents/doctor.ts';
import { findEnclosingRepo } from '../control/enclosing-repo.ts';
import { locatePath, resolveRealPath } from '../control/locate.ts';
import { listRegisteredMounts } from '../control/mount-registry.ts';
import { getErrorMessage } from '../core/errors.ts';
import { listHiveMounts, isDeadMount } from '../fs/mount-table.ts';
import { getGitVersion } from '../git/find-worktree.ts';
import { openRepo } from '../git/open-repo.ts';
import { findFuseDeviceProblem, findFusePackageProblem } from './fuse-check.ts';
import { findSettingProblems } from './setting-problems.ts';
import { findSystemProblem } from './system.ts';

export interface Check {
  readonly name: string;
  readonly level: 'ok' | 'warn' | 'fail';
  /** The finding, followed by the remedy unless `level` is 'ok'. */
  readonly detail: string;
}

/**
 * A mount uses one inotify instance and one watch per directory. Editors and dev servers count toward the same
 * limits.
 */
const INOTIFY_MINIMUMS = { max_user_watches: 65_536, max_user_instances: 128 };

/**
 * Runs all checks. Settings and agents are checked in the mount that contains `directory`, or else in every
 * live mount.
 */
export async function runChecks(directory: string): Promise<Check[]> {
  const system = createCheck('system', findSystemProblem(process.platform, release()), `Linux ${release()}`);
  if (system.level === 'fail') return [system];
  const git = await getGitVersion().then(
    (version) => createCheck('git', undefined, version),
    (error) => createCheck('git', getErrorMessage(error), ''),
  );
  return [
    system,
    checkNodeVersion(),
    git,
    createCheck('fuse3', findFusePackageProblem(), 'installed'),
    createCheck('/dev/fuse', findFuseDeviceProblem(), 'opens'),
    ...Object.entries(INOTIFY_MINIMUMS).map(([key, minimum]) => checkInotifyLimit(key, minimum)),
    ...listHiveMounts().filter(isDeadMount).map(createDeadMountWarning),
    ...(git.level === 'ok' ? await checkUnmountedRepo(directory) : []),
    ...(await Promise.all(findLiveMounts(directory).map(checkMount))).flat(),
  ];
}

function createCheck(name: string, problem: string | undefined, successDetail: string): Check {
  return { name, level: problem ? 'fail' : 'ok', detail: problem ?? successDetail };
}

function checkNodeVersion(): Check {
  const minimum = manifest.engines.node.replace('>=', '');
  const { node } = process.versions;
  const isTooOld = node.localeCompare(minimum, 'en', { numeric: true }) < 0;
  return createCheck(
    'node',
    isTooOld ? `Node ${node} is too old. Install ${minimum} or newer.` : undefined,
    node,
  );
}

function checkInotifyLimit(key: string, minimum: number): Check {
  const name = 'inotify';
  try {
    const limit = Number(readFileSync(`/proc/sys/fs/inotify/${key}`, 'utf8'));
    if (limit >= minimum) return { name, level: 'ok', detail: `${key} is ${limit}` };
    const remedy = `sudo sysctl fs.inotify.${key}=${minimum * 8}`;
    return { name, level: 'warn', detail: `${key} is only ${limit}. For large repos, run "${remedy}".` };
  } catch (error) {
    return { name, level: 'warn', detail: `Cannot read ${key}: ${getErrorMessage(error)}` };
  }
}

function createDeadMountWarning(mount: string): Check {
  const detail = `${mount} is dead. "hive mount" remounts it, and "hive unmount" clears it.`;
  return { name: 'mount', level: 'warn', detail };
}

/** Runs the validation of `hive mount` on the repo that contains `directory`. */
async function checkUnmountedRepo(directory: string): Promise<Check[]> {
  const realDirectory = resolveRealPath(directory);
  const repo = locatePath(realDirectory)?.alive ? undefined : findEnclosingRepo(realDirectory);
  if (repo === undefined) return [];
  try {
    await (await openRepo(repo)).readSettings();
  } catch (error) {
    return [{ name: 'repo', level: 'warn', detail: getErrorMessage(error) }];
  }
  return [{ name: 'repo', level: 'ok', detail: `${repo} can be mounted` }, ...(await checkSettings(repo))];
}

async function checkSettings(repo: string): Promise<Check[]> {
  return (await findSettingProblems(repo)).map((detail) => ({ name: 'settings', level: 'warn', detail }));
}

function findLiveMounts(directory: string): string[] {
  const current = locatePath(resolveRealPath(directory));
  const locations = current
    ? [current]
    : listRegisteredMounts().map(({ mountPoint }) => locatePath(mountPoint));
  return locations.flatMap((location) => (location?.alive ? location.mount : []));
}

async function checkMount(mount: string): Promise<Check[]> {
  const [agents, settings] = await Promise.all([runAgentChecks(mount), checkSettings(mount)]);
  return [
    { name: 'mount', level: 'ok', detail: `${mount} answers` },
    ...settings,
    ...agents.map(({ ok, text }): Check => ({ name: 'agents', level: ok ? 'ok' : 'warn', detail: text })),
  ];
}
