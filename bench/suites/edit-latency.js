// Latency from the start of a save on one machine until a second machine reads the new content.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeCorpus } from '../support/corpus.js';
import { formatAtLeast, runInterleaved, printTable, formatNumber } from '../support/measure.js';
import { waitForFiles, readFiles, replicators } from '../support/replicators.js';

export { installPeers } from '../support/replicators.js';

const TARGET_SPEEDUPS = { syncthing: 5, git: 20 };
const PROPAGATION_TIMEOUT_MS = 3000;
const SAVE_INTERVAL_MS = 20;
/** Exceeds the maximum interval within a burst, during which the host delegates locking to the machine. */
const FILE_INTERVAL_MS = 260;

export default async function runEditLatencySuite({ scaleCount, rounds, budgetMs, isSelected, scratch }) {
  const corpus = { fileCount: scaleCount(200), seed: 1 };
  const paths = writeCorpus(scratch.createDirectory('listing'), corpus);
  const candidates = [];
  for (const name of Object.keys(replicators).filter(isSelected))
    candidates.push({ name, ...(await replicators[name](scratch, corpus)) });

  const editCount = Math.min(rounds * 5, paths.length - 1);
  console.log(
    `${corpus.fileCount} files. Milliseconds, median of ${editCount} interleaved saves, polled every 0.2 ms.\n`,
  );
  const options = { candidates, workloads: ['first', 'later'], rounds: editCount, budgetMs };
  const medians = await runInterleaved(options, async ({ name, from, to, send }, saveKind, round) => {
    await sleep(name === 'hive' && saveKind === 'first' ? FILE_INTERVAL_MS : SAVE_INTERVAL_MS);
    const [[path, previousContent]] = readFiles(from, [paths[round]]);
    const bytes = Buffer.from(`${previousContent}// ${saveKind}\n`);
    const startedAt = performance.now();
    writeFileSync(join(from, path), bytes);
    send();
    if (
      waitForFiles(to, [[path, bytes]], { deadline: startedAt + PROPAGATION_TIMEOUT_MS, pollIntervalMs: 0.2 })
    )
      return performance.now() - startedAt;
    console.log(`${name} timed out after ${PROPAGATION_TIMEOUT_MS / 1000} s on a ${saveKind} save.\n`);
    return Infinity;
  });

  const hiveMedians = medians[candidates.findIndex(({ name }) => name === 'hive')];
  const rows = candidates.map(({ name }, candidateIndex) => [
    name,
    ...medians[candidateIndex].flatMap((ms, workloadIndex) => {
      const ratio = ms / hiveMedians?.[workloadIndex];
      return [
        formatNumber(ms),
        ...(TARGET_SPEEDUPS[name] ? formatAtLeast(ratio, TARGET_SPEEDUPS[name]) : [formatNumber(ratio), '']),
      ];
    }),
  ]);
  printTable([['', 'First save', '/ hive', 'Target', 'Later save', '/ hive', 'Target'], ...rows]);
}
