// Mounting, committing and memory in a large repo. The targets are for 100,000 files, which is scale 10.
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createRepo, listTrackedFiles } from '../support/corpus.js';
import { prepareHive } from '../support/hive.js';
import { formatAtMost, runInterleaved, printTable, formatNumber, measureMs } from '../support/measure.js';
import { measureCommitMs } from '../support/commit-latency.js';
import { getResourceUsage } from '../support/resource-usage.js';

export default async function runLargeRepoSuite({ scaleCount, rounds, budgetMs, scratch }) {
  const repo = createRepo(scratch, 'large', { fileCount: scaleCount(10_000), seed: 1, maxLineCount: 8 });
  const paths = listTrackedFiles(scratch, repo);
  const [path] = paths;
  const hive = prepareHive(scratch, repo);
  const editFile = (directory) => appendFileSync(join(directory, path), 'return value;\n');
  const measureGitMs = (...args) => measureMs(() => scratch.run('git', args, repo));
  // Git and Hive alternate on one repo, so the workloads must run in this order.
  const workloads = [
    () => measureGitMs('status', '--porcelain'),
    () => {
      editFile(repo);
      return measureGitMs('add', path);
    },
    () => measureGitMs('commit', '-qm', 'Edit'),
    () =>
      measureMs(() => {
        hive.mount();
        readFileSync(join(hive.dir, path));
      }),
    () => {
      hive.waitForSync();
      editFile(hive.dir);
      return measureMs(() => hive.runCommand('commit', '-m', 'Edit'));
    },
    () => {
      hive.waitForSync();
      editFile(hive.dir);
      const ms = measureCommitMs(hive.dir);
      if (scratch.runShell(`git status --porcelain -- ${path}`, repo))
        throw new Error(`The index entry of ${path} was not updated by the commit.`);
      hive.unmount();
      return ms;
    },
  ];

  console.log(`${paths.length} files, medians of ${rounds} interleaved runs.\n`);
  const options = { candidates: [hive], workloads, rounds, budgetMs: budgetMs * 0.6 };
  const [[statusMs, addMs, commitMs, mountMs, commandMs, daemonCommitMs]] = await runInterleaved(
    options,
    (_, workload) => workload(),
  );
  const addAndCommitMs = addMs + commitMs;
  printTable([
    ['', 'Hive, ms', 'Git, ms', 'Ratio', 'Target'],
    [
      'Mount and read / 1 s and git status',
      formatNumber(mountMs),
      `1000 + ${formatNumber(statusMs)}`,
      ...formatAtMost(mountMs / (1000 + statusMs), 1),
    ],
    [
      'One file: daemon commit / git add and commit',
      formatNumber(daemonCommitMs),
      `${formatNumber(addMs)} + ${formatNumber(commitMs)}`,
      ...formatAtMost(daemonCommitMs / addAndCommitMs, 1),
    ],
    [
      "The same by hive commit, with Node's start",
      formatNumber(commandMs),
      formatNumber(addAndCommitMs),
      formatNumber(commandMs / addAndCommitMs),
      '',
    ],
  ]);

  hive.mount();
  hive.waitForSync();
  const measureMemoryRow = (label) => {
    const { processCount, rssMb, pssMb } = getResourceUsage(hive.getPid());
    return [label, String(processCount), formatNumber(pssMb), ...formatAtMost(rssMb, 300)];
  };
  const mountedRow = measureMemoryRow('Mounted');
  scratch.runShell('find . -name .git -prune -o -type f -size +0 -exec cat {} + > /dev/null', hive.dir);
  console.log();
  printTable([
    ['', 'Processes', 'PSS, MB', 'RSS, MB', 'Target'],
    mountedRow,
    measureMemoryRow('After a stat and a read of each file'),
  ]);
}
