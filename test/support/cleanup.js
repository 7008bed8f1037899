import { execFile } from 'node:child_process';
import { readdir, readlink, rm } from 'node:fs/promises';
import { promisify } from 'node:util';
import { listHiveMounts } from '../../src/fs/mount-table.ts';
import { isRunning, killProcess } from './processes.js';
import { waitUntil } from './wait-until.js';

/** Kills `children` and each daemon that logs under `root`, detaches their mounts and deletes `root`. */
export async function cleanUpEnvironment(root, children) {
  for (const child of children) killProcess(-child.pid);
  const daemonPids = await findProcessesLoggingUnder(root);
  daemonPids.forEach(killProcess);
  await waitUntil(() => !daemonPids.some(isRunning));
  for (const mount of listHiveMounts()
    .filter((dir) => dir.startsWith(`${root}/`))
    .reverse()) {
    await promisify(execFile)('fusermount3', ['-uz', '--', mount]).catch((error) => {
      if (listHiveMounts().includes(mount)) throw error;
    });
  }
  await rm(root, { recursive: true, force: true, maxRetries: 5 });
}

/** A daemon leaves its parent's session, so it is identified by its stderr: a log file under `root`. */
async function findProcessesLoggingUnder(root) {
  const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name)).map(Number);
  const stderrPaths = await Promise.all(pids.map((pid) => readlink(`/proc/${pid}/fd/2`).catch(() => '')));
  return pids.filter((_, index) => stderrPaths[index].startsWith(`${root}/`));
}
