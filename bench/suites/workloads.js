// Seven common workloads on a plain directory, Hive with default settings, and three FUSE passthroughs without
// locks.
import { join } from 'node:path';
import { filesystems, requirePrograms } from '../support/filesystems.js';
import { createRepo, writeCorpus } from '../support/corpus.js';
import { computeGeometricMean, runInterleaved, printTable, measureMs } from '../support/measure.js';

export default async function runWorkloadsSuite({ scale, rounds, isSelected, scratch }) {
  requirePrograms({ rg: 'the ripgrep package' });
  const [fileCount, archivedFileCount, megabytes] = [10_043, 1943, 50].map((count) =>
    Math.ceil(count * scale),
  );
  const archive = join(scratch.root, 'unpacked.tar');
  writeCorpus(scratch.createDirectory('unpacked'), { fileCount: archivedFileCount, seed: 2 });
  scratch.run('tar', ['cf', archive, 'unpacked']);
  const workloads = [
    { name: 'git status', script: 'git status --porcelain' },
    { name: 'rg', script: 'rg -c "await null error" .' },
    { name: 'find', script: 'find . -name .git -prune -o -type f -size +8k -print' },
    { name: 'read all', script: 'find . -name .git -prune -o -type f -exec cat {} + > /dev/null' },
    { name: `untar ${archivedFileCount}`, script: `tar xf ${archive} --no-same-owner`, modifiesFiles: true },
    { name: 'rm -rf', script: 'rm -rf unpacked', modifiesFiles: true },
    {
      name: `write ${megabytes} MB`,
      script: `dd if=/dev/zero of=large.bin bs=1M count=${megabytes}`,
      cleanupScript: 'rm large.bin',
      modifiesFiles: true,
    },
  ];

  const original = createRepo(scratch, 'original', { fileCount, seed: 1 });
  const candidates = [];
  for (const name of Object.keys(filesystems).filter(isSelected)) {
    const repo = join(scratch.root, name);
    scratch.run('cp', ['-a', original, repo]);
    scratch.run('git', ['status', '--porcelain'], repo);
    candidates.push({ name, ...(await filesystems[name](scratch, repo)) });
  }
  const medians = await runInterleaved(
    { candidates, workloads, rounds },
    ({ dir, waitForSync }, workload) => {
      const ms = measureMs(() => scratch.run('sh', ['-c', workload.script], dir));
      if (workload.cleanupScript) scratch.run('sh', ['-c', workload.cleanupScript], dir);
      if (workload.modifiesFiles) waitForSync();
      return ms;
    },
  );

  const computeRatios = (row, baseline) => row.map((ms, workloadIndex) => ms / baseline[workloadIndex]);
  const formatRow = (row, digits) => row.map((value) => value.toFixed(digits));
  const header = workloads.map(({ name }) => name);
  console.log(`Milliseconds, median of ${rounds} interleaved warm runs, ${fileCount} files on tmpfs.\n`);
  printTable([
    ['', ...header, `geomean / ${candidates[0].name}`],
    ...medians.map((row, candidateIndex) => [
      candidates[candidateIndex].name,
      ...formatRow(row, 0),
      computeGeometricMean(computeRatios(row, medians[0])).toFixed(2),
    ]),
  ]);

  const hiveMedians = medians[candidates.findIndex(({ name }) => name === 'hive')];
  if (!hiveMedians) return;
  const speedups = medians.map((row) => computeRatios(row, hiveMedians));
  console.log('\nSpeedup of Hive over each filesystem.\n');
  printTable([
    ['', ...header, 'geomean'],
    ...speedups
      .map((row, candidateIndex) => [
        candidates[candidateIndex].name,
        ...formatRow([...row, computeGeometricMean(row)], 2),
      ])
      .filter(([name]) => name !== 'hive'),
  ]);
}
