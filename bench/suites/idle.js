// Idle CPU and memory usage of all processes of a mount, standalone and in a team.
import { setTimeout as sleep } from 'node:timers/promises';
import { createRepo, writeCorpus } from '../support/corpus.js';
import { mountHive, mountTeam } from '../support/hive.js';
import { formatAtMost, printTable, formatNumber } from '../support/measure.js';
import { startSyncthingInstances } from '../support/syncthing.js';
import { getResourceUsage } from '../support/resource-usage.js';

export { installSyncthing as installPeers } from '../support/syncthing.js';

export default async function runIdleSuite({ scaleCount, budgetMs, isSelected, scratch }) {
  const corpus = { fileCount: scaleCount(1000), seed: 1 };
  const { host, member } = await mountTeam(scratch, createRepo(scratch, 'team', corpus));
  const standalone = mountHive(scratch, createRepo(scratch, 'alone', corpus));
  const pids = {
    'Hive, standalone': standalone.getPid(),
    'Hive, host': host.getPid(),
    'Hive, member': member.getPid(),
  };
  if (isSelected('syncthing')) {
    const directory = scratch.createDirectory('syncthing');
    writeCorpus(directory, corpus);
    pids['Syncthing, standalone'] = (await startSyncthingInstances(scratch, [directory]))[0].pid;
  }

  // V8 runs garbage collection for some time after startup, so that period is excluded.
  const [warmUpMs, idleMs] = [Math.min(budgetMs * 0.7, 20_000), Math.min(budgetMs * 0.5, 15_000)];
  console.log(
    `${corpus.fileCount} files. ${warmUpMs / 1000} s of warm-up, then ${idleMs / 1000} s of concurrent measurement.\n`,
  );
  await sleep(warmUpMs);
  const usageBefore = Object.values(pids).map(getResourceUsage);
  await sleep(idleMs);
  const rows = Object.entries(pids).map(([name, pid], index) => {
    const { processCount, rssMb, ownRssMb, pssMb, cpuMs } = getResourceUsage(pid);
    const formatCells = name.startsWith('Hive') ? formatAtMost : (value) => [formatNumber(value), ''];
    const cpuPercent = (100 * (cpuMs - usageBefore[index].cpuMs)) / idleMs;
    return [
      name,
      String(processCount),
      ...formatCells(cpuPercent, 0.5),
      formatNumber(pssMb),
      formatNumber(ownRssMb),
      ...formatCells(rssMb, 120),
    ];
  });
  printTable([
    ['', 'Processes', '% of a core', 'Target', 'PSS, MB', 'RSS of the daemon', 'RSS of all', 'Target'],
    ...rows,
  ]);
}
