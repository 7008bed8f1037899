import { beforeEach, expect, test } from 'vitest';
import { callDaemon } from '../../src/control/client.ts';
import { getGitOutput, listHiveCommits } from '../support/git-history.js';
import { createTestEnvironment, expectSuccess, waitUntil } from '../support/environment.js';
import { expectCliError } from './expect-cli-error.js';

const [alice, bob] = [{ as: 'alice' }, { as: 'bob' }];
let testEnvironment, mount;

beforeEach(async () => {
  testEnvironment = createTestEnvironment();
  const repo = await testEnvironment.createRepo({ files: { 'a.txt': 'one\n', 'src/b.txt': 'one\n' } });
  mount = await testEnvironment.mountRepo(repo, ['--quiet-ms', '600000']);
});

const getStdout = async (script, options) => (await expectSuccess(mount.sh(script, options))).stdout;
const listClaims = async () =>
  (await mount.getStatus()).claims.map(({ actor, path }) => `${actor} ${path}`).sort();
const listWaiters = async () => (await mount.getStatus()).claims.flatMap((claim) => claim.waiters);

test('a path resolves identically from the mount, the repo, a link and -C on either side', async () => {
  await testEnvironment.run('ln', ['-s', mount.dir, 'link']);
  await expectSuccess(mount.hive(['claim', '1', '../2'], { ...alice, cwd: 'src' }));
  await expectSuccess(testEnvironment.inDirectory(mount.repo).hive(['claim', '3'], { ...alice, cwd: 'src' }));
  await expectSuccess(testEnvironment.hive(['-C', 'link/src', 'claim', '4'], alice));
  await expectSuccess(testEnvironment.hive(['claim', '5/', '-C', mount.repo], alice));
  await expectSuccess(testEnvironment.hive(['claim', 'link/6', `${mount.repo}/7`], alice));
  expect(await listClaims()).toEqual(
    ['2', '5', '6', '7', 'src/1', 'src/3', 'src/4'].map((path) => `alice ${path}`),
  );
});

test('a path outside the mount is refused, and -C never falls back on the only mount', async () => {
  expectCliError(await mount.hive(['claim', 'a.txt', '../x']), /is outside the mount/, 2);
  expectCliError(await testEnvironment.hive(['claim', 'a.txt']), /is outside the mount/, 2);
  expectCliError(await testEnvironment.hive(['-C', testEnvironment.home, 'unmount']), /not in a Hive mount/);
  expect(await listClaims()).toEqual([]);
});

test('commands work in a sandbox with no network, no /proc and no HOME', async () => {
  const sandbox = [
    '--ro-bind',
    '/',
    '/',
    '--dev',
    '/dev',
    '--tmpfs',
    '/proc',
    '--tmpfs',
    testEnvironment.home,
  ];
  const binds = ['--bind', mount.dir, mount.dir, '--bind', `${mount.dir}/src`, `${mount.dir}/src`];
  const args = [...sandbox, ...binds, '--unshare-net', '--unshare-pid', 'hive', 'claim', 'b.txt'];
  await expectSuccess(mount.run('bwrap', args, { ...alice, cwd: 'src' }));
  expect(await listClaims()).toEqual(['alice src/b.txt']);
});

test('claim --wait queues, SIGINT dequeues, and a release grants the next waiter', async () => {
  await getStdout('hive claim src --intent "Add login"', alice);
  expectCliError(await mount.hive(['claim', 'src/b.txt'], bob), /alice/);
  const interruptedClaim = mount.start('hive', ['claim', 'src', '--wait'], { as: 'carol' });
  await waitUntil(async () => (await listWaiters()).includes('carol'));
  const queuedClaim = mount.start('hive', ['claim', 'src', '--wait'], bob);
  await waitUntil(async () => (await listWaiters()).includes('bob'));

  interruptedClaim.kill('SIGINT');
  expect((await interruptedClaim.done).signal).toBe('SIGINT');
  await waitUntil(async () => !(await listWaiters()).includes('carol'));
  expect(await getStdout('hive release', alice)).toBe('Released src.\n');
  expect((await expectSuccess(queuedClaim.done)).stdout).toBe('Claimed src as bob for 10m.\n');
});

test('long-polling calls can be aborted, and do not block other calls', async () => {
  const { revision } = await callDaemon(mount.dir, 'state', {});
  const abort = new AbortController();
  const pollState = async () => {
    for (let after = revision; ;)
      after = (await callDaemon(mount.dir, 'state', { after }, abort.signal)).revision;
  };
  const outcomes = Promise.allSettled(Array.from({ length: 8 }, pollState));
  expect((await callDaemon(mount.dir, 'state', {}, abort.signal)).pid).toBe(mount.pid);
  abort.abort();
  expect((await outcomes).map(({ reason }) => reason.name)).toEqual(Array(8).fill('AbortError'));
});

test('control characters in user input are escaped in output', async () => {
  const controlText = 'x\x1b[2J\x9b\u202e\ry';
  await expectSuccess(mount.hive(['claim', controlText, '--intent', controlText], alice));
  await expectSuccess(mount.hive(['note', '--kind', 'decision', controlText], alice));
  await getStdout('echo "$CONTROL_TEXT" > "$CONTROL_TEXT"', { ...alice, env: { CONTROL_TEXT: controlText } });
  for (const args of [
    ['status'],
    ['status', '--json'],
    ['log'],
    ['why', controlText],
    ['claim', controlText],
    ['diff', '--actor', 'alice'],
  ]) {
    const { stdout, stderr } = await mount.hive(args, bob);
    expect(stdout + stderr).toContain('[2J');
    expect(stdout + stderr).not.toMatch(/[^\n\t\P{Cc}]|\u202e/u);
  }
  expect(await listClaims()).toEqual([`alice ${controlText}`]);
});

test('run starts in the same directory of the mount, as one actor, and propagates the exit code', async () => {
  const args = ['run', '--as', 'tester', '--', 'sh', '-c', 'echo two > b.txt; pwd; echo $HIVE_AGENT; exit 7'];
  const result = await testEnvironment.inDirectory(mount.repo).hive(args, { cwd: 'src' });
  expect(result).toMatchObject({ code: 7, stdout: `${mount.dir}/src\ntester\n` });
  await waitUntil(async () => {
    expect(await listHiveCommits(mount)).toMatchObject([{ actor: 'tester', files: ['src/b.txt'] }]);
  });
  expectCliError(await mount.hive(['run', 'no-such-program', '-C', 'x']), /not found/, 127);
});

test.each(['INT', 'TERM', 'HUP'])('run forwards SIG%s', async (name) => {
  const script = `process.on('SIG${name}', () => process.exit(9)); console.log('up'); process.stdin.resume()`;
  const command = mount.start('hive', ['run', '--', 'node', '-e', script], { input: null });
  await waitUntil(() => command.stdout);
  command.kill(`SIG${name}`);
  expect((await command.done).code).toBe(9);
});

test('an edit can be diffed, committed, squashed and undone', async () => {
  expect(await getStdout('echo two >> a.txt; hive diff', alice)).toMatch(/^ one\n\+two\n/m);
  expect(await getStdout('hive commit -m "Add two"', alice)).toMatch(
    /^Committed \w{7} for alice: Add two \(1 file\)\n$/,
  );
  expect(await getStdout('hive commit', alice)).toBe('Nothing to commit.\n');
  await getStdout('echo three >> src/b.txt; hive commit', alice);
  expect(await getStdout('hive squash -m Both', alice)).toBe('Folded 2 commits into 1.\n');
  expect(await getGitOutput(mount, 'log', '--format=%s')).toBe('Both\nStart');

  const undone = await getStdout('echo four >> a.txt; hive commit; hive undo', alice);
  expect(await mount.read('a.txt')).toBe('one\ntwo\n');
  await getStdout(/"(hive undo \S+)"/.exec(undone)[1], alice);
  expect(await mount.read('a.txt')).toBe('one\ntwo\nfour\n');
});

test('a decision stays open until it is withdrawn', async () => {
  const [, id] = /Added decision (\S+)\./.exec(await getStdout('hive note --kind decision Use UTC', alice));
  expect(await getStdout('hive status')).toMatch(/decision +alice +Use UTC/);
  await getStdout(`hive note --withdraw ${id}`, alice);
  expect((await mount.getStatus()).standing).toEqual([]);
  expect(JSON.parse(await getStdout('hive log --json')).map(({ kind }) => kind)).toContain('withdrawal');
});

test('purge refuses a directory, even a deleted one, and the mount stays in sync', async () => {
  await getStdout('mkdir keys; echo x > keys/a.txt; hive commit; rm -r keys; hive commit', alice);
  for (const directory of ['.', 'src', 'keys'])
    expectCliError(await mount.hive(['purge', directory]), /is a directory/, 2);
  expect(await getStdout('hive purge keys/a.txt; hive sync')).toMatch(/Erased 1 version[^]*Synced/);
});

test.each(['diff', 'undo'])('%s with a path explains how to find the event ID', async (command) => {
  expectCliError(await mount.hive([command, 'src/b.txt']), /"hive log src\/b.txt" lists the IDs/, 2);
});

test('lease --wait prints progress on a TTY', async () => {
  mount.start('hive', ['lease', 'dev', '--', 'sleep', '60'], alice);
  await waitUntil(async () => (await mount.getStatus()).leases.length === 1);
  const terminal = mount.start('script', ['-qec', 'hive lease dev --wait -- true', '/dev/null'], {
    ...bob,
    input: null,
  });
  await waitUntil(() => terminal.stdout.includes('Waiting for the lease dev'));
  await getStdout('hive stop dev', alice);
  expect((await terminal.done).code).toBe(0);
});
