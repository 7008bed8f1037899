// Latency from the start of copying a tree of new files until a second machine has read all of them.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeCorpus } from '../support/corpus.js';
import { formatAtLeast, runInterleaved, printTable, formatNumber } from '../support/measure.js';
import { waitForFiles, readFiles, replicators } from '../support/replicators.js';
import { withScratch } from '../support/scratch.js';

export { installSyncthing as installPeers } from '../support/syncthing.js';

const INITIAL_CORPUS = { fileCount: 20, seed: 1 };
const HIVE_TIMEOUT_MS = 60_000;

export default async function runNewFilesSuite({ scaleCount, rounds, budgetMs, isSelected }) {
  const fileCount = scaleCount(1943);
  console.log(
    `${fileCount} files. Hive and Git: median of ${rounds} interleaved runs. Syncthing runs once.\n`,
  );
  const results = [];
  async function measureCandidates(names, timeoutMs, options) {
    // A separate `scratch` stops the candidates afterwards, so one that timed out cannot slow the next.
    await withScratch(async (scratch) => {
      const candidates = [];
      for (const name of names) candidates.push(await replicators[name](scratch, INITIAL_CORPUS));
      const medians = await runInterleaved(
        { candidates, workloads: [fileCount], ...options },
        (candidate, _, round) => measureCopyMs(scratch, candidate, { fileCount, seed: round + 2 }, timeoutMs),
      );
      for (const [index, [ms]] of medians.entries()) {
        results.push({
          name: names[index],
          ms,
          text: ms === Infinity ? `over ${timeoutMs / 1000} s` : `${formatNumber(ms)} ms`,
        });
        console.log(`- ${names[index]}: ${results.at(-1).text}`);
      }
    });
  }
  await measureCandidates(['hive', 'git'].filter(isSelected), HIVE_TIMEOUT_MS, {
    rounds,
    budgetMs: budgetMs * 0.6,
  });
  if (isSelected('syncthing')) await measureCandidates(['syncthing'], budgetMs * 0.8, { rounds: 0 });

  const hiveMs = results.find(({ name }) => name === 'hive')?.ms;
  const rows = results.map(({ name, ms, text }) => [
    name,
    text,
    ...(name === 'git' ? formatAtLeast(ms / hiveMs, 2) : [formatNumber(ms / hiveMs), '']),
  ]);
  console.log();
  printTable([['', 'Time', '/ hive', 'Target'], ...rows]);
}

/** Each `corpus.seed` generates distinct content, so neither machine already has the blobs. */
function measureCopyMs(scratch, { from, to, send, waitForSync }, corpus, timeoutMs) {
  const name = `new-${corpus.seed}`;
  const source = join(scratch.root, name);
  const files = readFiles(source, writeCorpus(source, corpus));
  const startedAt = performance.now();
  scratch.run('cp', ['-r', source, from]);
  send();
  const hasPropagated = waitForFiles(join(to, name), files, {
    deadline: startedAt + timeoutMs,
    pollIntervalMs: 5,
  });
  const ms = performance.now() - startedAt;
  rmSync(source, { recursive: true });
  if (!hasPropagated) return Infinity;
  waitForSync();
  return ms;
}
