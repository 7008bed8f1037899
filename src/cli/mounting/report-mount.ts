import { containsPath, getWorkingDirectory } from '../../control/locate.ts';
import { unregisterMount, registerMount, listRegisteredMounts } from '../../control/mount-registry.ts';
import { detachDeadMount } from '../../fs/mount-table.ts';
import type { Launch } from '../../protocol/launch.ts';
import type { HiveState } from '../../protocol/state.ts';
import { formatStateDirectoryError } from '../failure.ts';
import { printLines } from '../output.ts';
import { formatHead, printBaseline, printProblems } from '../status-view.ts';

/** Registers a mount that has started serving, and prints its summary. */
export function registerAndReportMount(
  launch: Launch,
  state: HiveState,
  settingProblems: readonly string[],
): void {
  const problems = [...state.problems, ...settingProblems];
  try {
    replaceRegistration(launch);
  } catch (error) {
    problems.push(
      `"hive mount" without arguments will not restore this mount. ${formatStateDirectoryError(error)}`,
    );
  }
  printLines(
    `Mounted ${state.repo} at ${state.mount}, on ${formatHead(state)}.`,
    state.autoCommit
      ? 'Saves there are committed for you, so "git diff" is soon empty: use "hive diff", "hive undo" and "hive squash".'
      : 'Auto-commit is off: work is committed by "git commit", "hive commit" or "hive unmount".',
  );
  if (state.autoPush) printLines('Commits are pushed upstream as they are made.');
  // A standalone mount may still be in the handshake with its embedded host.
  if (state.syncDetail && !(state.team.role === 'alone' && state.sync === 'syncing'))
    printLines(state.syncDetail);
  if (containsPath(state.mount, getWorkingDirectory()))
    printLines('Your shell entered this directory before the mount, and does not see it yet. Run: cd "$PWD"');
  printProblems({ ...state, problems });
  printBaseline(state);
}

/** A repo has at most one mount, so registrations of `launch.repo` at other mount points are obsolete. */
function replaceRegistration(launch: Launch): void {
  for (const { repo, mountPoint } of listRegisteredMounts()) {
    if (repo !== launch.repo || mountPoint === launch.mountPoint) continue;
    detachDeadMount(mountPoint);
    unregisterMount(mountPoint);
  }
  registerMount(launch);
}
