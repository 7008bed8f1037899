// Run time of the commands that agents use most, relative to an empty Node program.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createRepo, listTrackedFiles } from '../support/corpus.js';
import { mountHive } from '../support/hive.js';
import { formatAtMost, runInterleaved, printTable, formatNumber, measureMs } from '../support/measure.js';

export default async function runStartUpSuite({ scaleCount, rounds, budgetMs, scratch }) {
  const hive = mountHive(scratch, createRepo(scratch, 'hive', { fileCount: scaleCount(1000), seed: 1 }));
  const [path, ...otherPaths] = listTrackedFiles(scratch, hive.repo);
  const claimedPaths = otherPaths.slice(0, scaleCount(10));
  hive.runCommand('claim', ...claimedPaths);
  const emptyProgram = join(scratch.root, 'empty.cjs');
  writeFileSync(emptyProgram, '');
  const workloads = [
    { name: 'empty node', run: () => scratch.run(process.execPath, [emptyProgram]) },
    { name: 'hive status', run: () => hive.runCommand('status') },
    {
      name: 'hive claim',
      run: () => hive.runCommand('claim', path),
      cleanUp: () => hive.runCommand('release', path),
    },
    { name: 'hive why', run: () => hive.runCommand('why', claimedPaths[0]) },
  ];

  console.log(
    `${otherPaths.length + 1} files, ${claimedPaths.length} claims, medians of ${rounds * 6} interleaved runs.\n`,
  );
  const options = { candidates: [hive], workloads, rounds: rounds * 6, budgetMs };
  const [[nodeMs, ...commandsMs]] = await runInterleaved(options, (_, { run, cleanUp }) => {
    const ms = measureMs(run);
    cleanUp?.();
    return ms;
  });
  printTable([
    ['', 'ms', 'Empty node, ms', 'Times as long', 'Target'],
    ...commandsMs.map((ms, index) => [
      workloads[index + 1].name,
      formatNumber(ms),
      formatNumber(nodeMs),
      ...formatAtMost(ms / nodeMs, 2),
    ]),
  ]);
}
