import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';

const pickRandom = (items) => items[randomInt(items.length)];

/** Each command may be rejected, for example while another actor has uncommitted changes. */
const GIT_COMMANDS = [
  () => 'git status; git log --stat -5; git diff',
  () => 'git fetch -q; git gc -q --auto',
  () => 'git commit -q --allow-empty --only -m Checkpoint',
  () => 'git merge -q --ff-only origin/main',
  (token) =>
    `echo ${token} > ${token}; echo ${token}; git add ${token}; git commit -qm 'Manual commit' -- ${token}`,
];

export async function runGitCommands(cluster, results, signal) {
  for (let count = 1; await sleepRandom(3000, 8000, signal); count++) {
    const token = `token-git-${count}-end`;
    // While a killed daemon restarts, its mount point is briefly a plain directory.
    const script = `test -d .hive; ${pickRandom(GIT_COMMANDS)(token)}`;
    const { ok, stdout } = await cluster.runShell(pickRandom(cluster.machines).dir, script, 'person');
    if (stdout.startsWith(token)) results.record(token);
    results.record(ok ? 'Git commands' : 'Git commands refused');
  }
}

/**
 * Injects one fault at a time; some exceed the host's timeout for a machine. The last machine is never killed,
 * nor is the host after `hostKillDeadline`, so that their uptime is long enough to detect a leak.
 */
export async function injectFaults(cluster, results, signal, hostKillDeadline) {
  const [host, member, longRunningMember] = cluster.machines;
  for (let faultIndex = 0; await sleepRandom(8000, 20_000, signal); faultIndex++) {
    if (faultIndex % 2 === 0) {
      const { relay, name } = pickRandom([member, longRunningMember]);
      console.log(`Partitioning ${name}`);
      relay.partition();
      await sleepRandom(1000, 15_000, signal);
      relay.heal();
      results.record('partitions');
    } else {
      const target = Date.now() < hostKillDeadline ? host : member;
      console.log(`Killing ${target.name}`);
      await cluster.kill(target);
      await sleepRandom(0, 12_000, signal);
      await cluster.mount(target);
      await cluster.commitInterruptedFiles(target);
      results.record('kills');
    }
  }
}

/** Sleeps for a random time between `minMs` and `maxMs`. Returns false if `signal` is aborted. */
function sleepRandom(minMs, maxMs, signal) {
  return sleep(randomInt(minMs, maxMs), true, { signal }).catch(() => false);
}
