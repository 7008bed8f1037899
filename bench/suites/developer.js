// Install, build, test, branch switch and short-lived processes on a plain directory, Hive and mergerfs.
import { join } from 'node:path';
import { filesystems } from '../support/filesystems.js';
import {
  formatAtLeast,
  formatAtMost,
  runInterleaved,
  printTable,
  formatNumber,
  measureMs,
} from '../support/measure.js';
import { createNodeProject, NPM_FLAGS } from '../support/node-project.js';

const FILESYSTEM_NAMES = ['plain', 'hive', 'mergerfs'];

export default async function runDeveloperSuite({ scaleCount, rounds, budgetMs, isSelected, scratch }) {
  const size = { packageCount: scaleCount(10), moduleCount: scaleCount(100), testCount: scaleCount(4) };
  const readerCount = scaleCount(500);
  const workloads = [
    { name: 'npm ci', script: `npm ci ${NPM_FLAGS}` },
    { name: 'tsc', script: 'node_modules/.bin/tsc', hasOverheadTarget: true },
    { name: 'test run', script: 'node --test test/*.test.js', hasOverheadTarget: true },
    { name: 'git switch and back', script: 'git switch -q other && git switch -q -', modifiesFiles: true },
    {
      name: `${readerCount} short readers`,
      script: `for n in $(seq ${readerCount}); do cat src/module-$((n % ${size.moduleCount})).ts; done > /dev/null`,
    },
  ];
  const source = createNodeProject(scratch, size);
  const candidates = [];
  for (const name of FILESYSTEM_NAMES.filter(isSelected)) {
    scratch.run('git', ['clone', '-q', source, name]);
    candidates.push({ name, ...(await filesystems[name](scratch, join(scratch.root, name))) });
  }

  console.log(
    `TypeScript and ${size.packageCount} more packages, ${size.moduleCount} modules, ${size.testCount} test files. Milliseconds, median of ${rounds} interleaved runs.\n`,
  );
  const medians = await runInterleaved(
    { candidates, workloads, rounds, budgetMs },
    ({ dir, waitForSync }, workload) => {
      const elapsedMs = measureMs(() => scratch.run('sh', ['-ec', workload.script], dir));
      if (workload.modifiesFiles) waitForSync();
      return elapsedMs;
    },
  );
  const rows = workloads.map(({ name, hasOverheadTarget }, workloadIndex) => {
    const values = FILESYSTEM_NAMES.map(
      (filesystemName) =>
        medians[candidates.findIndex((candidate) => candidate.name === filesystemName)]?.[workloadIndex],
    );
    const [plainMs, hiveMs, mergerfsMs] = values;
    const overheadCells = hasOverheadTarget
      ? formatAtMost(hiveMs / plainMs, 1.3)
      : [formatNumber(hiveMs / plainMs), ''];
    return [name, ...values.map(formatNumber), ...formatAtLeast(mergerfsMs / hiveMs, 1), ...overheadCells];
  });
  printTable([['', ...FILESYSTEM_NAMES, 'mergerfs / hive', 'Target', 'hive / plain', 'Target'], ...rows]);
}
