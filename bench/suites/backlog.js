// Propagation time of a manual merge of a long branch, with an idle host and with a host that commits
// continuously.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createRepo } from '../support/corpus.js';
import { mountTeam } from '../support/hive.js';
import { printTable, formatNumber } from '../support/measure.js';
import { waitUntil } from '../support/scratch.js';

const COMMIT_LOOP_SCRIPT =
  'while sleep 0.3; do date +%N > busy.txt; git add busy.txt; git commit -qm Busy busy.txt; done';

export default async function runBacklogSuite({ scaleCount, scratch }) {
  const commitCount = scaleCount(500);
  const { host, member, waitForSync } = await mountTeam(
    scratch,
    createRepo(scratch, 'repo', { fileCount: 20, seed: 1 }),
  );
  async function measureMergeMs(branch) {
    const base = scratch.runShell('git rev-parse HEAD', member.repo).trim();
    writeFileSync(join(scratch.root, branch), buildFastImportStream(branch, base, commitCount));
    scratch.runShell(`git fast-import --quiet < ../${branch}`, member.repo);
    await member.runCommandAsync(
      'run',
      '--wait',
      '--',
      'git',
      '-C',
      member.dir,
      'merge',
      '--no-edit',
      branch,
    );
    const startedAt = performance.now();
    await waitUntil(() => existsSync(join(host.repo, branch)));
    return performance.now() - startedAt;
  }

  waitForSync();
  const idleMs = await measureMergeMs('idle');
  waitForSync();
  scratch.startServer('sh', ['-c', `cd "$0"; ${COMMIT_LOOP_SCRIPT}`, host.dir]);
  await waitUntil(() => existsSync(join(member.repo, 'busy.txt')));
  const busyMs = await measureMergeMs('busy');
  printTable([
    ['Commits', 'Idle team, ms', 'Busy team, ms', 'Ratio'],
    [`${commitCount}`, ...[idleMs, busyMs, busyMs / idleMs].map(formatNumber)],
  ]);
}

/** Returns a `git fast-import` stream. Each commit rewrites one of 40 files in the directory `branch`. */
function buildFastImportStream(branch, base, commitCount) {
  return Array.from({ length: commitCount }, (_, index) => {
    const text = Array.from({ length: 200 }, (_, line) => `const value${line} = ${line * index};\n`).join('');
    const header = `commit refs/heads/${branch}\ncommitter Bench <bench@example.com> ${index} +0000\ndata 4\nWork\n`;
    const file = `M 644 inline ${branch}/${index % 40}.js\ndata ${text.length}\n${text}\n`;
    return `${header}${index === 0 ? `from ${base}\n` : ''}${file}`;
  }).join('');
}
