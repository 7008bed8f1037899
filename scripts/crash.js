// npm run crash -- [--kills 200] [--seed N] [--hive PROGRAM]
// Sends SIGKILL to the daemon at random times while three actors save, and verifies the files and the repo
// after each kill.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { commitAll, writeCorpus } from '../bench/support/corpus.js';
import { getHiveProgram } from '../bench/support/hive.js';
import { waitUntil, withScratch } from '../bench/support/scratch.js';
import { generateContent, createRandom } from './crash/random.js';

const ACTORS = ['alice', 'bob', 'carol'];
const MAX_RUN_MS = 600;
const MAX_STARTUP_MS = 200;

const { values } = parseArgs({
  options: {
    kills: { type: 'string', default: '200' },
    seed: { type: 'string', default: String(Date.now()) },
    hive: { type: 'string' },
  },
});
if (!(Number(values.kills) >= 1)) {
  console.error('Usage: npm run crash -- [--kills N] [--seed N] [--hive PROGRAM]');
  process.exit(2);
}
const random = createRandom(values.seed);
const program = values.hive ?? getHiveProgram();
const counts = { kills: 0, killsDuringCommit: 0, killsDuringStartup: 0, saves: 0, listed: 0 };

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(130));
console.log(`Seed ${values.seed}`);
await withScratch(async (scratch) => {
  const repo = scratch.createDirectory('repo');
  writeCorpus(repo, { fileCount: 100, seed: 1 });
  writeFileSync(join(repo, '.gitignore'), '*.part\n');
  commitAll(scratch, repo);
  const fixture = createFixture(scratch, repo);
  await fixture.mount();
  const expectedContents = new Map();
  while (counts.kills < Number(values.kills)) {
    await runCrashCycle(fixture, expectedContents);
    if (counts.kills % 20 === 0) console.log(`${counts.kills} kills`);
  }
});
console.log(
  `${counts.kills} kills (${counts.killsDuringCommit} during a commit), and ${counts.killsDuringStartup} more during recovery. ` +
    `All ${counts.saves} finished saves were intact, and Git was healthy each time. ` +
    `${counts.listed} files were listed as interrupted, and no partial file was committed.`,
);

function createFixture(scratch, repo) {
  const dir = scratch.createDirectory('mount');
  const runHive = (...args) => scratch.runAsync(process.execPath, [program, ...args]);
  const readDaemonPid = () => Number.parseInt(readIfPresent(join(repo, '.git/hive/daemon')));
  scratch.defer(() => spawnSync('fusermount3', ['-uzq', dir]));
  scratch.defer(() => readDaemonPid() > 0 && spawnSync('sh', ['-c', `kill -9 ${readDaemonPid()}`]));
  return {
    repo,
    readDaemonPid,
    mount: () => runHive('mount', repo, dir, '--quiet-ms', String(random(60))),
    runHiveInMount: (...args) => runHive('-C', dir, ...args),
    runGit: (...args) => scratch.run('git', ['--no-optional-locks', ...args], repo),
    startWriter(actor, seed) {
      const writer = join(import.meta.dirname, 'crash/writer.js');
      const args = [`HIVE_AGENT=${actor}`, process.execPath, writer, actor, seed];
      return scratch.runAsync('env', ['-C', dir, ...args]);
    },
  };
}

async function runCrashCycle(fixture, expectedContents) {
  const { repo, readDaemonPid, mount, runGit, startWriter } = fixture;
  const initialHead = runGit('rev-parse', 'HEAD').trim();
  const isCommitting = () => existsSync(join(repo, '.git/index.lock'));
  const writers = ACTORS.map((actor) => startWriter(actor, `${values.seed}-${counts.kills}-${actor}`));
  let runningCount = writers.length;
  const writerResults = writers.map((writer) => writer.catch((error) => error).finally(() => runningCount--));
  await Promise.all(writers.map(({ child }) => new Promise((resolve) => child.stdout.once('data', resolve))));
  await sleep(random(MAX_RUN_MS));
  if (counts.kills % 2 === 0) while (runningCount === writers.length && !isCommitting()) await sleep(0);
  if (runningCount < writers.length)
    assert.fail(`A writer failed before the kill: ${(await Promise.race(writerResults)).stderr}`);
  counts.killsDuringCommit += Number(isCommitting());
  const killedPid = readDaemonPid();
  process.kill(killedPid, 'SIGKILL');
  counts.kills++;

  await waitUntil(() => runningCount === 0);
  for (const { stdout } of await Promise.all(writerResults)) recordSaves(repo, stdout, expectedContents);
  checkFiles(repo, expectedContents);

  if (random(10) === 0) {
    const mountPromise = mount().catch(() => {});
    await waitUntil(() => readDaemonPid() > 0 && readDaemonPid() !== killedPid);
    await sleep(random(MAX_STARTUP_MS));
    process.kill(readDaemonPid(), 'SIGKILL');
    counts.killsDuringStartup++;
    await mountPromise;
  }
  // In half of the runs, verify that the repo is usable before a mount has recovered it.
  if (random(2) === 0) await checkGit(repo, runGit);
  await mount();
  await commitInterruptedFiles(fixture, initialHead);
  await waitUntil(() => runGit('status', '--porcelain') === '').catch(() =>
    assert.fail(
      `After kill ${counts.kills}, these paths were not committed:\n${runGit('status', '--porcelain')}`,
    ),
  );
  await checkGit(repo, runGit);
  checkFiles(repo, expectedContents);
}

/** Verifies that each file is either committed whole or listed, and then commits the listed ones as a user would. */
async function commitInterruptedFiles({ runGit, runHiveInMount }, initialHead) {
  const splitLines = (text) => text.split('\n').filter(Boolean);
  await runHiveInMount('sync');
  const { withheld } = JSON.parse((await runHiveInMount('status', '--json')).stdout);
  const dirtyPaths = splitLines(runGit('status', '--porcelain', '-uall')).map((line) => line.slice(3));
  assert.deepEqual(withheld.map(({ path }) => path).sort(), dirtyPaths.sort());
  for (const path of splitLines(
    runGit('diff', '--name-only', '--no-renames', '--diff-filter=d', initialHead, 'HEAD'),
  )) {
    const content = runGit('show', `HEAD:${path}`);
    assert.ok(content === generateContent(content.split('\n')[0]), `${path} was committed half written`);
  }
  counts.listed += withheld.length;
  if (withheld.length > 0) await runHiveInMount('commit', '.');
}

/**
 * Updates `expectedContents` from a writer's `output`. An interrupted save may leave either version or, if in
 * place, any content.
 */
function recordSaves(repo, output, expectedContents) {
  const lines = output
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  for (let index = 0; index < lines.length; index += 2) {
    const { kind, path, label } = lines[index];
    const content = label && generateContent(label);
    const isDone = lines[index + 1] === 'done';
    if (isDone || readIfPresent(join(repo, path)) === content) expectedContents.set(path, content);
    else if (kind === 'in-place') expectedContents.delete(path);
    counts.saves += Number(isDone);
  }
}

function checkFiles(repo, expectedContents) {
  const describeContent = (text) =>
    text === null ? 'no file' : `${text.length} bytes of "${text.split('\n')[0]}"`;
  for (const [path, content] of expectedContents) {
    const actualContent = readIfPresent(join(repo, path));
    if (actualContent !== content)
      assert.fail(
        `After kill ${counts.kills}, ${path} contains ${describeContent(actualContent)}; expected ${describeContent(content)}`,
      );
  }
}

async function checkGit(repo, runGit) {
  const listLockFiles = () =>
    ['.git', '.git/refs/heads']
      .flatMap((directory) => readdirSync(join(repo, directory)))
      .filter((name) => name.endsWith('.lock'));
  await waitUntil(() => listLockFiles().length === 0);
  runGit('fsck', '--no-dangling');
  await waitUntil(() => runGit('diff', '--cached', '--name-only') === '');
}

function readIfPresent(file) {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    if (error.code === 'ENOENT') return null;
    throw error;
  }
}
