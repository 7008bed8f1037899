// Four workers each read one file, change their own line and write it back. They retry on EBUSY and ESTALE.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commitAll } from '../support/corpus.js';
import { mountHive, mountTeam } from '../support/hive.js';
import { printTable, formatNumber } from '../support/measure.js';
import {
  SHARED_FILE,
  countLostUpdates,
  INITIAL_CONTENT,
  WORKER_COUNT,
  buildWorkerArguments,
} from '../support/updates.js';

/**
 * With the default `quietMs` a busy worker retains its lock. A short one transfers the lock often, with a
 * commit each time.
 */
const CASES = [
  { quietMs: 1000, count: 1000 },
  { quietMs: 20, count: 200 },
];

const setups = {
  plain: (_, repo) => [{ dir: repo }],
  hive: (scratch, repo) => [mountHive(scratch, repo)],
  async 'hive-team'(scratch, repo) {
    const { host, member } = await mountTeam(scratch, repo);
    return [host, member];
  },
};

export default async function runLostUpdatesSuite({ scaleCount, isSelected, scratch }) {
  const rows = [];
  for (const name of Object.keys(setups).filter(isSelected)) {
    for (const { quietMs, count } of name === 'plain' ? CASES.slice(0, 1) : CASES) {
      const updateCount = scaleCount(count / WORKER_COUNT) * WORKER_COUNT;
      scratch.run('git', ['config', '--global', 'hive.autoCommitQuietMs', String(quietMs)]);
      for (const saveStyle of ['in-place', 'rename']) {
        const repo = scratch.createDirectory(`repo-${rows.length}`);
        writeFileSync(join(repo, SHARED_FILE), INITIAL_CONTENT);
        const mounts = await setups[name](scratch, commitAll(scratch, repo));
        rows.push([
          name,
          saveStyle,
          name === 'plain' ? '-' : String(quietMs),
          ...(await measureLostUpdates(scratch, mounts, updateCount, saveStyle)),
        ]);
      }
    }
  }
  printTable([['', 'save', 'quiet ms', 'updates', 'lost', 'EBUSY', 'ESTALE', 'seconds'], ...rows]);
}

async function measureLostUpdates(scratch, mounts, updateCount, saveStyle) {
  const dirs = mounts.map(({ dir }) => dir);
  const startedAt = performance.now();
  const results = await Promise.all(
    buildWorkerArguments(dirs, updateCount, saveStyle).map((args) => scratch.runAsync('env', args)),
  );
  const seconds = (performance.now() - startedAt) / 1000;
  for (const mount of [...mounts, ...mounts]) mount.waitForSync?.();
  const lostCount = Math.max(
    ...dirs.map((dir) => countLostUpdates(readFileSync(join(dir, SHARED_FILE), 'utf8'), updateCount)),
  );
  for (const mount of mounts.toReversed()) mount.unmount?.();
  const countErrors = (code) => results.reduce((sum, { stdout }) => sum + JSON.parse(stdout)[code], 0);
  return [
    ...[updateCount, lostCount, countErrors('EBUSY'), countErrors('ESTALE')].map(String),
    formatNumber(seconds),
  ];
}
