// Propagation latency of small saves, in both directions, while a large file is transferred and committed.
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { commitAll, writeCorpus } from '../support/corpus.js';
import { mountTeam } from '../support/hive.js';
import { computePercentile, printTable, formatNumber } from '../support/measure.js';
import { waitForFiles } from '../support/replicators.js';

const MAX_BLOB_MB = 100;
const IDLE_DURATION_MS = 4000;
const PROPAGATION_TIMEOUT_MS = 30_000;
const SAVE_INTERVAL_MS = 20;

export default async function runLargeBlobSuite({ scaleCount, scratch }) {
  const repo = scratch.createDirectory('hive');
  const paths = writeCorpus(repo, { fileCount: 200, seed: 1 });
  writeFileSync(join(repo, 'large.bin'), '');
  const { host, member, waitForSync } = await mountTeam(scratch, commitAll(scratch, repo));
  const blobMb = Math.min(scaleCount(10), MAX_BLOB_MB);
  const blob = join(scratch.root, 'large.bin');
  const createTransfer = (from, to) => async () => {
    await scratch.runAsync('env', ['HIVE_AGENT=large', 'cp', blob, from.dir]);
    await scratch.runAsync(
      'sh',
      ['-c', 'until git diff --quiet HEAD -- large.bin && cmp -s "$0" large.bin; do sleep 0.2; done', blob],
      to.repo,
    );
  };
  const loads = {
    Idle: () => sleep(IDLE_DURATION_MS),
    [`${blobMb} MB from the member`]: createTransfer(member, host),
    [`${blobMb} MB from the host`]: createTransfer(host, member),
  };

  const rows = [];
  for (const [name, runLoad] of Object.entries(loads)) {
    writeFileSync(blob, randomBytes(blobMb * 1e6));
    waitForSync();
    const startedAt = performance.now();
    let isFinished = false;
    const loadPromise = runLoad().finally(() => (isFinished = true));
    const samples = [];
    for (let index = 0; !isFinished; index++, await sleep(SAVE_INTERVAL_MS))
      samples.push(index % 2 ? measureSaveMs(host, member, paths[0]) : measureSaveMs(member, host, paths[1]));
    await loadPromise;
    const values = [
      performance.now() - startedAt,
      ...[0.5, 0.9, 1].map((fraction) => computePercentile(samples, fraction)),
    ];
    rows.push([name, ...values.map(formatNumber), String(samples.length)]);
  }
  console.log('Milliseconds.\n');
  printTable([['During', 'Duration', 'Small save, median', 'p90', 'Worst', 'Saves'], ...rows]);
}

function measureSaveMs(from, to, path) {
  const bytes = Buffer.from(`// ${performance.now()}\n`);
  const startedAt = performance.now();
  while (!tryWriteFile(join(from.dir, path), bytes));
  if (
    !waitForFiles(to.dir, [[path, bytes]], {
      deadline: startedAt + PROPAGATION_TIMEOUT_MS,
      pollIntervalMs: 0.5,
    })
  )
    throw new Error(`${path} did not propagate within ${PROPAGATION_TIMEOUT_MS} ms.`);
  return performance.now() - startedAt;
}

/** Returns false, after a delay, on EBUSY: a delayed commit briefly claims its paths. */
function tryWriteFile(file, bytes) {
  try {
    writeFileSync(file, bytes);
    return true;
  } catch (error) {
    if (error.code !== 'EBUSY') throw error;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, SAVE_INTERVAL_MS);
    return false;
  }
}
