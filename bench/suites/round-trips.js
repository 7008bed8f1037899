// Write latency with a 40 ms round trip to the host, relative to the same relay with no delay.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createRepo, listTrackedFiles } from '../support/corpus.js';
import { mountTeam } from '../support/hive.js';
import { formatAtMost, runInterleaved, printTable, formatNumber, measureMs } from '../support/measure.js';
import { createRelay } from '../support/relay.js';

const ROUND_TRIP_MS = 40;
/** Exceeds the maximum interval within a burst, during which the host delegates locking to the machine. */
const FILE_INTERVAL_MS = 300;
/** Target for a formatter run: well below one round trip per file. */
const MAX_ROUND_TRIPS_PER_FILE = 0.1;

export default async function runRoundTripsSuite({ scaleCount, rounds, budgetMs, scratch }) {
  const repo = createRepo(scratch, 'hive', {
    fileCount: Math.max(scaleCount(500), 2 * (rounds + 1)),
    seed: 1,
  });
  const relay = createRelay(scratch);
  const team = await mountTeam(scratch, repo, relay.forwardPort);
  const { dir } = team.member;
  const files = listTrackedFiles(scratch, repo).map((path) => join(dir, path));
  const editFile = (file) => writeFileSync(file, `${readFileSync(file)}// Edited\n`);
  const uneditedFiles = files.values();
  let createdCount = 0;

  const workloads = [
    {
      name: 'First write to a file',
      target: 1,
      measure: () => measureMs(() => editFile(uneditedFiles.next().value)),
    },
    {
      name: 'Write to a locked file',
      target: 0,
      measure() {
        editFile(files[0]);
        return measureMs(() => editFile(files[0]));
      },
    },
    {
      name: 'New file',
      target: 0,
      measure: () => measureMs(() => writeFileSync(join(dir, `new-${createdCount++}.js`), '1;\n')),
    },
  ];
  const formatWorkload = {
    name: `Format ${files.length} files`,
    target: Math.ceil(files.length * MAX_ROUND_TRIPS_PER_FILE),
    measure() {
      team.waitForSync();
      const deadline = performance.now() + budgetMs;
      return measureMs(() => {
        for (const file of files) {
          if (performance.now() > deadline) throw new Error(`Formatting took over ${budgetMs / 1000} s.`);
          editFile(file);
        }
      });
    },
  };

  console.log(
    `Median of ${rounds} interleaved runs. Round trips are the difference over ${ROUND_TRIP_MS} ms.`,
  );
  for (const group of [workloads, [formatWorkload]]) {
    console.log();
    const options = { candidates: [0, ROUND_TRIP_MS], workloads: group, rounds, budgetMs: budgetMs * 0.6 };
    const [baselineMs, delayedMs] = await runInterleaved(options, async (roundTripMs, { measure }) => {
      relay.setRoundTripMs(roundTripMs);
      await sleep(FILE_INTERVAL_MS);
      return measure();
    });
    const rows = group.map(({ name, target }, workloadIndex) => {
      const roundTripCount = Math.max(
        0,
        Math.round((delayedMs[workloadIndex] - baselineMs[workloadIndex]) / ROUND_TRIP_MS),
      );
      return [
        name,
        formatNumber(baselineMs[workloadIndex]),
        formatNumber(delayedMs[workloadIndex]),
        ...formatAtMost(roundTripCount, target),
      ];
    });
    printTable([['', 'No delay, ms', 'Delayed, ms', 'Round trips', 'Target'], ...rows]);
  }
}
