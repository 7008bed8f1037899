import { readdir } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { MountLocation } from '../../control/locate.ts';
import { unregisterMount } from '../../control/mount-registry.ts';
import { UserError } from '../../core/errors.ts';
import { detachDeadMount } from '../../fs/mount-table.ts';
import { hasExited } from '../child-process.ts';
import { printLines, printSection } from '../output.ts';
import { callWithProgress } from '../progress.ts';
import { formatCommitLine } from '../format.ts';
import { getLogPath } from './daemon.ts';

const EXIT_TIMEOUT_MS = 30_000;
const EXIT_POLL_INTERVAL_MS = 10;

export async function unmountRepo({ mount, alive }: MountLocation, force: boolean): Promise<void> {
  if (!alive) {
    const cleared = detachDeadMount(mount);
    unregisterMount(mount);
    const summary = cleared
      ? `Cleared the dead mount at ${mount}.`
      : `${mount} was not mounted, and is now unregistered.`;
    printLines(summary, 'Your work is in the repo. The next mount recovers any uncommitted saves.');
    return printUnderlyingFiles(mount);
  }

  const { pid, commits, left, failure } = await callWithProgress(mount, 'unmount', { force }, 'Committing');
  unregisterMount(mount);
  printLines(...commits.map(formatCommitLine));
  const deadline = Date.now() + EXIT_TIMEOUT_MS;
  while (!hasExited(pid)) {
    if (Date.now() > deadline) {
      throw new UserError(
        `Hive's daemon has not exited. See ${getLogPath(mount)}, then run "kill -9 ${pid}".`,
      );
    }
    await sleep(EXIT_POLL_INTERVAL_MS);
  }
  detachDeadMount(mount);
  printLines(`Unmounted ${mount}.`);
  printSection(
    'Left in the repo, not committed',
    left.map((path) => [path]),
  );
  await printUnderlyingFiles(mount);
  if (failure)
    throw new UserError(
      `The last commit failed: ${failure}\nCommit with Git, or fix the cause and mount again.`,
    );
}

async function printUnderlyingFiles(mountPoint: string): Promise<void> {
  // The directory of a registered but inactive mount may have been deleted.
  const names = await readdir(mountPoint).catch(() => []);
  printSection(
    `In the underlying directory ${mountPoint}, and not in the repo`,
    names.map((name) => [name]),
  );
}
