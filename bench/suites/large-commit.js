// Time to commit a tree of new files, and to apply that commit on a second machine.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { createRepo, writeCorpus } from '../support/corpus.js';
import { mountTeam } from '../support/hive.js';
import { runInterleaved, printTable, formatNumber, measureMs } from '../support/measure.js';
import { measureCommitMs } from '../support/commit-latency.js';

export default async function runLargeCommitSuite({ scaleCount, rounds, budgetMs, scratch }) {
  const fileCount = scaleCount(1943);
  const repo = createRepo(scratch, 'repo', { fileCount: 20, seed: 1 });
  // Disable auto-commit, so that only the measured request commits the saves.
  scratch.runShell(
    'git config hive.autoCommitProtectedChanges false; git clone -q . ../a; git clone -q ../a ../b',
    repo,
  );
  const [firstClone, secondClone] = ['a', 'b'].map((name) => join(scratch.root, name));
  const { host, member } = await mountTeam(scratch, repo);
  const copyCorpus = (directory, round) => {
    const source = join(scratch.root, `new-${round}`);
    writeCorpus(source, { fileCount, seed: round + 2 });
    scratch.run('cp', ['-r', source, directory]);
    rmSync(source, { recursive: true });
  };
  const workloads = [
    (round) => {
      copyCorpus(firstClone, round);
      return measureMs(() => scratch.runShell('git add -A && git commit -qm New', firstClone));
    },
    () => measureMs(() => scratch.runShell('git pull -q', secondClone)),
    (round) => {
      // A detached HEAD pauses sync, so the member receives no saves and must check out every file from the
      // commit.
      scratch.runShell('git switch -q --detach', member.dir);
      copyCorpus(host.dir, round);
      host.waitForSync();
      return measureCommitMs(host.dir);
    },
    () => {
      host.waitForSync();
      const ms = measureMs(() => {
        scratch.runShell('git switch -q -', member.dir);
        member.waitForSync();
      });
      const getGitState = (machine) =>
        scratch.runShell('git rev-parse HEAD; git status --porcelain', machine.repo);
      if (getGitState(member) !== getGitState(host))
        throw new Error("The member's HEAD or status differs from the host's.");
      return ms;
    },
  ];

  console.log(`${fileCount} new files, medians of ${rounds} interleaved runs.\n`);
  const [[commitMs, pullMs, hiveCommitMs, applyMs]] = await runInterleaved(
    { candidates: [host], workloads, rounds, budgetMs },
    (_, workload, round) => workload(round),
  );
  const formatRow = (name, ms, gitMs) => [
    name,
    ...[ms, gitMs, ms / gitMs, (1000 * ms) / fileCount].map(formatNumber),
  ];
  printTable([
    ['', 'Hive, ms', 'Git, ms', 'Ratio', 'Hive, µs a file'],
    formatRow('Hive commit / git add and commit', hiveCommitMs, commitMs),
    formatRow('Applying it / git pull', applyMs, pullMs),
  ]);
}
