// Three machines and twelve actors, with Git commands, kills and partitions: npm run soak -- --minutes 20
// Fails unless the machines converge, no save is lost, and memory and descriptor usage level off.
// With --edits-only the actors create no files, which distinguishes a leak from the cost of a growing repo.
import { once, setMaxListeners } from 'node:events';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import { Cluster } from './soak/cluster.js';
import { injectFaults, runGitCommands } from './soak/fault-injection.js';
import { checkGrowth, printUsage, sampleUsage } from './soak/resource-usage.js';
import { checkConsistency } from './soak/consistency.js';

const ACTORS_PER_MACHINE = 4;
const ACTOR_STOP_TIMEOUT_MS = 30_000;

const { minutes, 'edits-only': editsOnly } = parseArgs({
  options: { minutes: { type: 'string', default: '20' }, 'edits-only': { type: 'boolean' } },
}).values;
const durationMs = Math.round(Number(minutes) * 60_000);
if (!(durationMs > 0 && durationMs <= 24 * 60 * 60_000)) {
  console.error('--minutes takes a number above 0 and up to 1440.');
  process.exit(2);
}

const results = {
  tokens: [],
  counts: {},
  record(label) {
    if (label.startsWith('token-')) this.tokens.push(label);
    else this.counts[label] = (this.counts[label] ?? 0) + 1;
  },
};
const abortController = new AbortController();
for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => abortController.abort());

async function runActor(cluster, machine, index) {
  const actor = cluster.startActor(`${machine.name}${index}`, machine, editsOnly);
  createInterface(actor.stdout).on('line', (line) => results.record(line));
  const stopActor = () => {
    actor.stdin.end();
    setTimeout(() => actor.kill('SIGKILL'), ACTOR_STOP_TIMEOUT_MS).unref();
  };
  if (abortController.signal.aborted) stopActor();
  else abortController.signal.addEventListener('abort', stopActor);
  const [exitCode] = await once(actor, 'close');
  if (exitCode !== 0)
    throw new Error(`An actor on ${machine.name} timed out or failed (exit code ${exitCode}).`);
}

async function runSoak(cluster) {
  await cluster.open();
  console.log(`Soaking for ${minutes} minutes in ${cluster.root}`);
  setTimeout(() => abortController.abort(), durationMs).unref();
  const { machines } = cluster;
  const [samples] = await Promise.all([
    sampleUsage(cluster, abortController.signal),
    runGitCommands(cluster, results, abortController.signal),
    injectFaults(cluster, results, abortController.signal, Date.now() + durationMs / 4),
    ...machines.flatMap((machine) =>
      Array.from({ length: ACTORS_PER_MACHINE }, (_, index) => runActor(cluster, machine, index)),
    ),
  ]);
  printUsage(machines, samples, durationMs);
  console.log(
    `\n${Object.entries(results.counts)
      .map(([label, count]) => `${count} ${label}`)
      .join(', ')}`,
  );
  return [...checkGrowth(machines, samples), ...(await checkConsistency(cluster, results.tokens))];
}

setMaxListeners(0, abortController.signal);
const cluster = new Cluster();
const failures = await runSoak(cluster).catch((error) => [error.message]);
abortController.abort();
await cluster.close({ preserveFiles: failures.length > 0 });
console.log(
  failures.length > 0
    ? `${failures.join('\n')}\nFailed. The repos and logs are in ${cluster.root}`
    : 'Passed: the machines converged and no save was lost.',
);
process.exit(failures.length > 0 ? 1 : 0);
