// Latency of `stat` and `open` during background work, on both machines of a team and on a plain directory.
import { randomBytes } from 'node:crypto';
import { closeSync, openSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { commitAll, writeCorpus } from '../support/corpus.js';
import { mountTeam } from '../support/hive.js';
import { computePercentile, printTable, formatNumber, measureMs } from '../support/measure.js';
import { createRelay } from '../support/relay.js';

const SLOW_ROUND_TRIP_MS = 800;
const IDLE_DURATION_MS = 2000;
/** Below the size limit at which a file is withheld. */
const MAX_BLOB_MB = 100;

export default async function runStallsSuite({ scaleCount, scratch }) {
  const corpus = { fileCount: 200, seed: 1 };
  const [repo, plain] = [scratch.createDirectory('hive'), scratch.createDirectory('plain')];
  const paths = writeCorpus(repo, corpus);
  writeCorpus(plain, corpus);
  writeFileSync(join(repo, 'large.bin'), '');
  const relay = createRelay(scratch);
  const { host, member, waitForSync } = await mountTeam(scratch, commitAll(scratch, repo), relay.forwardPort);
  const [fileCount, blobMb] = [scaleCount(1000), Math.min(scaleCount(10), MAX_BLOB_MB)];
  const [batch, blob] = [join(scratch.root, 'batch'), join(scratch.root, 'large.bin')];
  writeCorpus(batch, { fileCount, seed: 2 });
  writeFileSync(blob, randomBytes(blobMb * 1e6));
  const syncMachines = async (from, to) => {
    await from.runCommandAsync('sync');
    await to.runCommandAsync('sync');
  };

  const loads = {
    Idle: () => sleep(IDLE_DURATION_MS),
    async [`A commit of ${fileCount} files`]() {
      await scratch.runAsync('cp', ['-r', batch, host.dir]);
      await host.runCommandAsync('commit');
      await syncMachines(host, member);
    },
    async [`A blob of ${blobMb} MB`]() {
      await scratch.runAsync('cp', [blob, member.dir]);
      await syncMachines(member, host);
      scratch.run('cmp', [blob, join(host.repo, 'large.bin')]);
    },
    async [`A peer ${SLOW_ROUND_TRIP_MS} ms away`]() {
      relay.setRoundTripMs(SLOW_ROUND_TRIP_MS);
      const appendToFiles = ({ dir }, filePaths) =>
        scratch.runAsync('sh', ['-ec', 'for file; do echo "1;" >> "$file"; done', 'sh', ...filePaths], dir);
      await Promise.all([appendToFiles(member, paths.slice(0, 2)), appendToFiles(host, paths.slice(2, 50))]);
      await syncMachines(member, host);
      relay.setRoundTripMs(0);
    },
  };

  console.log(
    'Milliseconds. The kernel caches `stat`, so a new missing name is tried too. Target: no stall.',
  );
  const directories = { plain, host: host.dir, member: member.dir };
  for (const [name, load] of Object.entries(loads)) {
    waitForSync();
    const samples = await sampleLatencies(load(), Object.values(directories), paths);
    const rows = Object.keys(directories).map((label, index) => [
      label,
      ...samples[index].map((values) => computePercentile(values, 0.99).toFixed(3)),
      formatNumber(computePercentile(samples[index].flat(), 1)),
      String(samples[index][0].length),
    ]);
    console.log();
    printTable([[name, 'stat p99', 'Missing, p99', 'open p99', 'Worst', 'Probes'], ...rows]);
  }
}

const probes = [
  (file) => statSync(file),
  (file) => statSync(`${file}-${performance.now()}`, { throwIfNoEntry: false }),
  (file) => closeSync(openSync(file)),
];

/** Runs the probes until `load` completes. Returns latencies in ms, indexed as `[directory][probe][sample]`. */
async function sampleLatencies(load, directories, paths) {
  const samples = directories.map(() => probes.map(() => []));
  let isFinished = false;
  const markFinished = () => (isFinished = true);
  load.then(markFinished, markFinished);
  for (let index = 0; !isFinished; index++, await sleep(2)) {
    for (const [directoryIndex, directory] of directories.entries()) {
      const file = join(directory, paths[index % paths.length]);
      for (const [probeIndex, probe] of probes.entries())
        samples[directoryIndex][probeIndex].push(measureMs(() => probe(file)));
    }
  }
  await load;
  return samples;
}
