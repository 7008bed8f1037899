// Runs the simulator: `npm run simulate -- --seeds 100000`, or `-- --seed 17` for one run with a trace.
// `--from N` is the first seed, `--jobs N` the number of threads, and `--only crash,amend` picks the features.
import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { build } from 'esbuild';
import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';

const PROGRESS_INTERVAL = 10_000;
const bundle = resolve(import.meta.dirname, '../.build/simulator/simulate.js');

async function runShard({ from, end, stride, only }) {
  const { simulate } = await import(pathToFileURL(bundle));
  for (let seed = from; seed < end; seed += stride) {
    const { plan, failure } = await simulate(seed, { only });
    // Libraries set real timers, which retain a run's memory until they fire.
    await setImmediate();
    parentPort.postMessage({ seed, plan, message: failure?.message.split('\n')[0] });
  }
}

async function traceSeed(seed, only) {
  process.setSourceMapsEnabled(true);
  const { simulate } = await import(pathToFileURL(bundle));
  const { plan, failure } = await simulate(seed, { only, onTrace: console.log });
  console.log(`${JSON.stringify(plan)}\nSeed ${seed}: ${failure?.message ?? 'passed'}`);
  return !failure;
}

async function runSeeds(from, seeds, jobs, only) {
  const startedAt = performance.now();
  let [done, failed] = [0, 0];
  function reportResult({ seed, plan, message }) {
    if (message) {
      failed++;
      const features = [`${plan.steps} steps`, ...plan.actions, ...plan.faults, ...plan.variants];
      console.log(`Seed ${seed} (${features.join(' ')}): ${message}`);
    }
    if (++done % PROGRESS_INTERVAL !== 0 && done !== seeds) return;
    const msPerSeed = (performance.now() - startedAt) / done;
    const { user, system } = process.cpuUsage();
    const cpuMsPerSeed = (user + system) / 1000 / done;
    console.log(
      `${failed} of ${done} seeds failed. Per seed: ${msPerSeed.toFixed(1)} ms, ${cpuMsPerSeed.toFixed(1)} ms of CPU.`,
    );
  }
  const shards = Array.from({ length: jobs }, (_, job) => {
    const shard = { from: from + job, end: from + seeds, stride: jobs, only };
    return once(
      new Worker(import.meta.filename, {
        workerData: shard,
        resourceLimits: { maxYoungGenerationSizeMb: 192 },
      }).on('message', reportResult),
      'exit',
    );
  });
  await Promise.all(shards);
  if (failed > 0) console.log('--seed N traces one.');
  return failed === 0 && done === seeds;
}

async function main() {
  const defaults = {
    seeds: '1000',
    from: '0',
    jobs: String(availableParallelism()),
    only: undefined,
    seed: undefined,
  };
  const options = Object.entries(defaults).map(([name, value]) => [name, { type: 'string', default: value }]);
  const { values } = parseArgs({ options: Object.fromEntries(options) });
  const parseInteger = (name, min) => {
    if (/^\d+$/.test(values[name]) && Number(values[name]) >= min) return Number(values[name]);
    console.error(`--${name} must be an integer of at least ${min}.`);
    process.exit(2);
  };
  await build({
    entryPoints: [resolve(import.meta.dirname, '../test/simulator/simulate.js')],
    outfile: bundle,
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    sourcemap: true,
  });
  const only = values.only?.split(',');
  return values.seed === undefined
    ? runSeeds(parseInteger('from', 0), parseInteger('seeds', 1), parseInteger('jobs', 1), only)
    : traceSeed(parseInteger('seed', 0), only);
}

if (isMainThread) process.exitCode = (await main()) ? 0 : 1;
else await runShard(workerData);
