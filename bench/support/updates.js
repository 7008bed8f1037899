import { join } from 'node:path';

export const WORKER_COUNT = 4;
export const SHARED_FILE = 'shared.txt';
export const INITIAL_CONTENT = 'first\nsecond\nthird\nfourth\n';

/**
 * Returns each worker's arguments to `env`, dividing `updateCount` among workers in `dirs`. Without HIVE_AGENT
 * they would be one actor.
 */
export function buildWorkerArguments(dirs, updateCount, saveStyle) {
  return Array.from({ length: WORKER_COUNT }, (_, lineIndex) => [
    `HIVE_AGENT=worker-${lineIndex}`,
    process.execPath,
    join(import.meta.dirname, 'update-worker.js'),
    join(dirs[lineIndex % dirs.length], SHARED_FILE),
    String(lineIndex),
    String(updateCount / WORKER_COUNT),
    saveStyle,
  ]);
}

export function countLostUpdates(text, updateCount) {
  return updateCount - new Set(text.match(/\d+\.\d+/g)).size;
}
