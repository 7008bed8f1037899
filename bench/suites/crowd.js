// Load test of one `hive serve` process that broadcasts every save to many machines. Above scale 1, only the
// actor count grows. All machines share this process, so its CPU usage is reported beside the host's.
import { setTimeout as sleep } from 'node:timers/promises';
import { getHiveProgram, parseHostOutput } from '../support/hive.js';
import {
  formatAtLeast,
  formatAtMost,
  computeMedian,
  computePercentile,
  printTable,
  formatNumber,
} from '../support/measure.js';
import { joinHost } from '../support/protocol-client.js';
import { waitUntil } from '../support/scratch.js';
import { getResourceUsage } from '../support/resource-usage.js';

const [MACHINE_COUNT, SAVES_PER_SECOND, SAVES_PER_LOCK, FILES_PER_ACTOR, FILE_BYTES] = [50, 2000, 5, 5, 1000];

export default async function runCrowdSuite({ scaleCount, budgetMs, scratch }) {
  const flags = ['--data', scratch.createDirectory('host'), '--listen', '127.0.0.1:0'];
  const host = scratch.startServer(process.execPath, [getHiveProgram(), 'serve', ...flags]);
  await waitUntil(() => parseHostOutput(host.readOutput()));
  const { invite } = parseHostOutput(host.readOutput());
  const machines = [];
  for (let index = 0; index < Math.min(MACHINE_COUNT, scaleCount(MACHINE_COUNT)); index++)
    machines.push(await joinHost(scratch, invite, `machine-${index}`));
  const versions = new Map();
  const actors = Array.from({ length: scaleCount(200) }, (_, index) =>
    createActor(`actor-${index}`, machines[index % machines.length], versions, index % SAVES_PER_LOCK),
  );

  const phaseDurationMs = budgetMs / 4;
  console.log(
    `${machines.length} machines, ${actors.length} actors, ${SAVES_PER_LOCK} saves of ${FILE_BYTES} bytes for each lock, ${phaseDurationMs / 1000} s at each rate.\n`,
  );
  const rows = [];
  // Warm-up round for both processes.
  let totalSaveCount = (await generateLoad(actors, SAVES_PER_SECOND, phaseDurationMs)).saveCount;
  for (const offeredRate of [SAVES_PER_SECOND / 4, SAVES_PER_SECOND, Infinity]) {
    const [hostUsageBefore, clientUsageBefore, startedAt] = [
      getResourceUsage(host.pid),
      process.cpuUsage(),
      performance.now(),
    ];
    const { saveCount, lockLatenciesMs } = await generateLoad(actors, offeredRate, phaseDurationMs);
    const elapsedMs = performance.now() - startedAt;
    const { user, system } = process.cpuUsage(clientUsageBefore);
    const { cpuMs, rssMb } = getResourceUsage(host.pid);
    const [rate, p99] = [(saveCount * 1000) / elapsedMs, computePercentile(lockLatenciesMs, 0.99)];
    totalSaveCount += saveCount;
    rows.push([
      offeredRate === Infinity ? 'Unthrottled' : `${offeredRate} a second`,
      ...(offeredRate === Infinity ? formatAtLeast(rate, SAVES_PER_SECOND) : [formatNumber(rate), '']),
      formatNumber(computeMedian(lockLatenciesMs)),
      ...(offeredRate === SAVES_PER_SECOND ? formatAtMost(p99, 20) : [formatNumber(p99), '']),
      ...[(100 * (cpuMs - hostUsageBefore.cpuMs)) / elapsedMs, (user + system) / 10 / elapsedMs, rssMb].map(
        formatNumber,
      ),
    ]);
  }
  const header = ['Offered rate', 'Saves a second', 'Target', 'Lock p50, ms', 'Lock p99, ms', 'Target'];
  printTable([[...header, 'Host CPU, %', 'Clients CPU, %', 'Host RSS, MB'], ...rows]);

  const receivedCounts = await Promise.all(machines.map((machine) => machine.countReceivedSaves()));
  const { overlay } = await joinHost(scratch, invite, 'verifier');
  const upToDateCount = overlay.filter(({ path, version }) => versions.get(path) === version).length;
  console.log(`\nOf ${totalSaveCount} saves, each machine received ${Math.min(...receivedCounts)} or more.`);
  console.log(`Of ${versions.size} files, the host has the last version of ${upToDateCount}.`);
  if (upToDateCount < versions.size || receivedCounts.some((count) => count !== totalSaveCount))
    throw new Error('Saves were lost: a machine missed a broadcast, or the host has an outdated version.');
}

/** Returns a function that performs the actor's next save and appends any lock latency to `lockLatenciesMs`. */
function createActor(name, machine, versions, count) {
  let lockedPath;
  return async (lockLatenciesMs) => {
    const path = `${name}/file-${Math.floor(count++ / SAVES_PER_LOCK) % FILES_PER_ACTOR}.js`;
    if (path !== lockedPath) {
      if (lockedPath) machine.unlock(lockedPath);
      const requestedAt = performance.now();
      await machine.lock(name, (lockedPath = path));
      lockLatenciesMs.push(performance.now() - requestedAt);
    }
    const bytes = Buffer.alloc(FILE_BYTES, `${name} ${count}\n`);
    versions.set(path, await machine.save(name, path, bytes, versions.get(path) ?? null));
  };
}

/**
 * Schedules saves at even intervals. An actor that is behind schedule saves as soon as its previous save is
 * acknowledged.
 */
async function generateLoad(actors, savesPerSecond, durationMs) {
  const [startedAt, intervalMs] = [performance.now(), 1000 / savesPerSecond];
  const lockLatenciesMs = [];
  let saveCount = 0;
  const runActor = async (saveNext, actorIndex) => {
    for (let slotIndex = actorIndex; ; slotIndex += actors.length, saveCount++) {
      const [dueMs, nowMs] = [slotIndex * intervalMs, performance.now() - startedAt];
      if (Math.max(dueMs, nowMs) >= durationMs) return;
      if (dueMs > nowMs) await sleep(dueMs - nowMs);
      await saveNext(lockLatenciesMs);
    }
  };
  await Promise.all(actors.map(runActor));
  return { saveCount, lockLatenciesMs };
}
