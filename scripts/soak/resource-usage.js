import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { judgeGrowth } from './growth-verdict.js';

const SAMPLE_INTERVAL_MS = 2000;
const TABLE_ROW_COUNT = 10;
/** Excludes short-lived worker threads, whose last heap size stays in the log after they exit. */
const MIN_THREAD_AGE_MS = 60_000;
const METRICS = {
  // Includes memory-mapped store files, whose size varies with compaction.
  rssMib: { label: 'resident MiB', noiseTolerance: 10 },
  // A `git gc` in the mount temporarily adds up to 2 MiB.
  heapMib: { label: 'live heap MiB', noiseTolerance: 2 },
  fdCount: { label: 'descriptors', noiseTolerance: 4 },
};

/** Samples each running daemon until `signal` is aborted, and returns the samples in time order. */
export async function sampleUsage({ machines, logDirectory }, signal) {
  const startedAt = Date.now();
  const samples = [];
  while (await sleep(SAMPLE_INTERVAL_MS, true, { signal }).catch(() => false)) {
    for (const { name, pid, mountedAt } of machines) {
      const usage = readUsage(pid, logDirectory);
      const now = Date.now();
      if (usage) samples.push({ name, pid, elapsedMs: now - startedAt, uptimeMs: now - mountedAt, ...usage });
    }
  }
  return samples;
}

/** Returns undefined if process `pid` is not running. */
function readUsage(pid, logDirectory) {
  try {
    const rssKib = Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
    return {
      rssMib: Math.round(rssKib / 1024),
      heapMib: readLiveHeapMib(pid, logDirectory),
      fdCount: readdirSync(`/proc/${pid}/fd`).length,
    };
  } catch {
    return undefined;
  }
}

/** Sums all threads. RSS also includes garbage and V8's unused capacity, which would mask a small leak. */
function readLiveHeapMib(pid, logDirectory) {
  const text = readdirSync(logDirectory)
    .map((name) => readFileSync(join(logDirectory, name), 'utf8'))
    .join('');
  const gcPattern = new RegExp(`^\\[${pid}:(\\w+)\\] +(\\d+) ms: Mark-Compact.*? -> ([\\d.]+)`, 'gm');
  const matches = [...text.matchAll(gcPattern)].filter(([, , ageMs]) => ageMs > MIN_THREAD_AGE_MS);
  const heapByThread = new Map(matches.map(([, thread, , mib]) => [thread, Number(mib)]));
  return Number([...heapByThread.values()].reduce((sum, mib) => sum + mib, 0).toFixed(1));
}

/** Prints the minimum of each metric per interval, which filters out uncollected garbage. */
export function printUsage(machines, samples, durationMs) {
  const intervalMs = durationMs / TABLE_ROW_COUNT;
  const getRowIndex = ({ elapsedMs }) => Math.min(Math.floor(elapsedMs / intervalMs), TABLE_ROW_COUNT - 1);
  console.log('\nResident MiB / live heap MiB / descriptors');
  console.log(`minute${machines.map(({ name }) => name.padStart(16)).join('')}`);
  for (const rowIndex of new Set(samples.map(getRowIndex))) {
    const rowSamples = samples.filter((sample) => getRowIndex(sample) === rowIndex);
    const cells = machines.map(({ name }) => formatMinimums(selectLatestProcess(rowSamples, name)));
    const minute = (((rowIndex + 1) * intervalMs) / 60_000).toFixed(1);
    console.log(minute.padStart(6) + cells.map((cell) => cell.padStart(16)).join(''));
  }
}

/** Returns the samples of the last daemon process of machine `name`. */
function selectLatestProcess(samples, name) {
  const pid = samples.findLast((sample) => sample.name === name)?.pid;
  return samples.filter((sample) => sample.name === name && sample.pid === pid);
}

function formatMinimums(samples) {
  if (samples.length === 0) return 'down';
  return Object.keys(METRICS)
    .map((metric) => Math.min(...samples.map((sample) => sample[metric])))
    .join('/');
}

/** Prints a verdict for each metric of each machine's last daemon, and returns a message for each failure. */
export function checkGrowth(machines, samples) {
  const failures = [];
  for (const { name } of machines) {
    const processSamples = selectLatestProcess(samples, name);
    for (const [metric, { label, noiseTolerance }] of Object.entries(METRICS)) {
      const series = processSamples.map((sample) => ({ uptimeMs: sample.uptimeMs, value: sample[metric] }));
      const { verdict, reason } = judgeGrowth(series, noiseTolerance);
      const message = `${name}, ${label}: ${verdict} (${reason})`;
      console.log(message);
      if (verdict === 'keeps growing') failures.push(message);
    }
  }
  return failures;
}
