import { readdirSync, readFileSync } from 'node:fs';

const TICK_MS = 10;

/** Returns an empty string if process `pid` has exited. */
function readProc(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return '';
    throw error;
  }
}

/**
 * Returns the usage of `rootPid` and its descendants. PSS divides shared pages among the processes that map
 * them.
 */
export function getResourceUsage(rootPid) {
  const allProcesses = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => ({ pid: Number(pid), fields: readProc(pid, 'stat').replace(/.*\) /s, '').split(' ') }));
  const processTree = allProcesses.filter(({ pid }) => pid === rootPid);
  if (processTree.length === 0) throw new Error(`Process ${rootPid} has exited.`);
  for (const parent of processTree)
    processTree.push(...allProcesses.filter(({ fields }) => Number(fields[1]) === parent.pid));

  const sum = (values) => values.reduce((total, value) => total + Number(value), 0);
  const memoryMaps = processTree.map(({ pid }) => readProc(pid, 'smaps_rollup'));
  const sumMegabytes = (pattern) => (sum(memoryMaps.map((map) => pattern.exec(map)?.[1] ?? 0)) * 1024) / 1e6;
  return {
    processCount: processTree.length,
    rssMb: sumMegabytes(/^Rss: +(\d+)/m),
    ownRssMb: (Number(/^Rss: +(\d+)/m.exec(memoryMaps[0])[1]) * 1024) / 1e6,
    pssMb: sumMegabytes(/^Pss: +(\d+)/m),
    // User and system time, including that of reaped children.
    cpuMs: sum(processTree.flatMap(({ fields }) => fields.slice(11, 15))) * TICK_MS,
  };
}
