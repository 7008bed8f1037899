import { expect, test } from 'vitest';
import { getGitOutput, listHiveCommits } from '../support/git-history.js';
import { createTestEnvironment, expectSuccess, waitUntil } from '../support/environment.js';
import {
  rejoinThroughRelay,
  getHead,
  runHive,
  LONG_DEBOUNCE_FLAGS,
  extractInvite,
  killAndWait,
  LINES,
  createTeam,
  LONG_TIMEOUT,
  getInvitePort,
  SHORT_DEBOUNCE_FLAGS,
  remount,
  startServer,
  runShell,
  waitForFile,
  waitForConvergence,
  waitForStatus,
} from './support/team.js';

test('the hosting machine is killed and mounted again', async () => {
  const testEnvironment = createTestEnvironment();
  const { ann, ben, machines } = await createTeam(testEnvironment, { flags: { ann: LONG_DEBOUNCE_FLAGS } });
  await runShell(ann, 'hive claim a.txt; echo uncommitted >> a.txt', 'alice');
  await waitForFile(ben, 'a.txt', `${LINES}uncommitted\n`);
  await killAndWait(ann.pid);
  await runShell(ben, 'echo alone >> b.txt', 'bob');
  await waitForStatus(ben, { sync: 'offline' });
  await waitUntil(async () => expect(await listHiveCommits(ben)).toMatchObject([{ files: ['b.txt'] }]));
  expect((await ben.sh('echo x >> a.txt', { as: 'bob' })).stderr).toContain('busy');
  await remount(testEnvironment, ann);
  await runHive(ann, ['sync']);
  await waitForConvergence(machines);
  expect([await ben.read('a.txt'), await ann.read('b.txt')]).toEqual([
    `${LINES}uncommitted\n`,
    `${LINES}alone\n`,
  ]);
  expect((await ben.getStatus()).claims).toMatchObject([{ actor: 'alice@ann' }]);
});

test("the host's data is erased", async () => {
  const testEnvironment = createTestEnvironment();
  const { ann, ben, machines, server, invite } = await createTeam(testEnvironment, {
    dedicatedServer: true,
    flags: LONG_DEBOUNCE_FLAGS,
  });
  await runShell(ann, 'echo committed > old.txt; hive commit; echo ann >> a.txt');
  await runShell(ben, 'echo ben >> b.txt; hive note --kind decision "Use tabs"');
  await waitForFile(ann, 'b.txt', `${LINES}ben\n`);
  await killAndWait(server.pid);
  await runShell(testEnvironment, `rm -r ${server.data}`);
  await runShell(ben, 'echo away > away.txt');
  const restartedServer = await startServer(testEnvironment, server.data, getInvitePort(invite));
  await waitForStatus(ann, { sync: 'offline', syncDetail: expect.stringContaining('invite') });
  await Promise.all(machines.map((machine) => runHive(machine, ['join', restartedServer.invite])));
  await Promise.all(machines.map((machine) => runHive(machine, ['sync'])));
  await waitForConvergence(machines);
  expect((await runShell(ann, 'cat old.txt away.txt a.txt b.txt')).stdout).toBe(
    `committed\naway\n${LINES}ann\n${LINES}ben\n`,
  );
  expect(await ann.getStatus()).toMatchObject({ conflicts: [], standing: [{ text: 'Use tabs' }] });
});

test('a host whose data is erased receives approved commits again, but not blocked ones', async () => {
  const testEnvironment = createTestEnvironment();
  const { ann, server, invite } = await createTeam(testEnvironment, {
    size: 1,
    dedicatedServer: true,
    flags: LONG_DEBOUNCE_FLAGS,
  });
  const buildCommitScript = (path) => `echo A=1 > ${path}; git add ${path}; git commit -qm Settings`;
  await runShell(
    ann,
    `${buildCommitScript('.env')}; hive sync || hive commit .env; hive sync; ${buildCommitScript('.env.local')}`,
  );
  await expectSuccess(testEnvironment.hive(['unmount', ann.dir]));
  await killAndWait(server.pid);
  await runShell(testEnvironment, `rm -r ${server.data}`);
  await remount(testEnvironment, ann);
  await runHive(ann, [
    'join',
    (await startServer(testEnvironment, server.data, getInvitePort(invite))).invite,
  ]);
  expect((await ann.hive(['sync'])).stderr).toContain('stays on this machine: .env.local');
});

test('a machine is suspended with uncommitted changes and a claim, and resumes after others have changed the files', async () => {
  const { ann, ben, machines } = await createTeam(createTestEnvironment(), {
    flags: { ben: LONG_DEBOUNCE_FLAGS },
  });
  await runShell(ben, 'sed -i s/one/ONE/ a.txt; hive claim b.txt --ttl 8s', 'bob');
  const holder = ben.start('sh', ['-c', 'exec 3>> b.txt; echo late >&3; echo open; read _'], {
    as: 'bob',
    input: null,
  });
  await waitUntil(() => holder.stdout === 'open\n');
  await waitForFile(ann, 'a.txt', LINES.replace('one', 'ONE'));
  process.kill(ben.pid, 'SIGSTOP');
  await waitUntil(
    async () => expect(await listHiveCommits(ann)).toMatchObject([{ actor: 'bob', files: ['a.txt'] }]),
    LONG_TIMEOUT,
  );
  await waitForStatus(ann, { locks: [], claims: [], machines: [{}, { state: 'offline' }] });
  await runShell(ann, 'sed -i s/ONE/First/ a.txt; echo ann >> b.txt; hive sync', 'alice');
  process.kill(ben.pid, 'SIGCONT');
  holder.stdin.end('\n');
  await holder.done;
  await waitForStatus(ben, { conflicts: [{ path: 'b.txt', actor: 'bob' }] });
  await runHive(ben, ['sync']);
  await waitForConvergence(machines);
  expect([await ben.read('a.txt'), await ben.read('b.txt')]).toEqual([
    LINES.replace('one', 'First'),
    `${LINES}ann\n`,
  ]);
  expect(await ben.read((await ben.getStatus()).conflicts[0].copy)).toBe(`${LINES}late\n`);
});

test("a commit made offline is merged with a peer's uncommitted save, under its actor's name", async () => {
  const { ann, ben, machines, invite } = await createTeam(createTestEnvironment(), {
    flags: { ann: ['--no-commit', ...SHORT_DEBOUNCE_FLAGS] },
  });
  const relay = await rejoinThroughRelay(ben, invite);
  relay.partition();
  await runShell(ben, 'sed -i s/seven/SEVEN/ a.txt; hive commit', 'bob');
  await runShell(ann, 'sed -i s/one/ONE/ a.txt; hive sync', 'alice');
  relay.heal();
  await waitForConvergence(machines);
  expect(await ann.read('a.txt')).toMatch(/^ONE.*SEVEN\n$/s);
  expect((await runHive(ben, ['log'])).stdout).not.toMatch(/outside|overwrite/);
});

test('a commit made offline is accepted although one of its files is always locked', async () => {
  const { ann, ben, invite } = await createTeam(createTestEnvironment());
  const relay = await rejoinThroughRelay(ben, invite);
  relay.partition();
  await runShell(ben, 'sed -i s/one/ONE/ a.txt b.txt; hive commit', 'bob');
  const buildLockLoopScript = (path) => `while :; do sleep 0.7 3>> ${path} || sleep 0.1; done`;
  for (const path of ['a.txt', 'b.txt']) {
    ann.start('bash', ['-c', buildLockLoopScript(path)], { as: `holder-of-${path}` });
    await waitUntil(async () =>
      expect((await ann.getStatus()).locks.map((lock) => lock.path)).toContain(path),
    );
  }
  relay.heal();
  for (const path of ['a.txt', 'b.txt']) await waitForFile(ann, path, LINES.replace('one', 'ONE'));
});

// Only root can run a mount's daemon in its own network namespace.
test.runIf(process.getuid() === 0)(
  'edits on both sides of a partition are merged or stored as conflicts',
  async () => {
    const testEnvironment = createTestEnvironment();
    const namespaces = [0, 1].map(() =>
      testEnvironment.start('unshare', ['-n', 'sh', '-c', 'echo up; exec sleep 600']),
    );
    await waitUntil(() => namespaces.every(({ stdout }) => stdout === 'up\n'));
    const runInNamespace = (index, script) =>
      expectSuccess(
        testEnvironment.run('nsenter', ['-t', `${namespaces[index].pid}`, '-n', 'sh', '-ec', script]),
      );
    await runInNamespace(0, `ip link add name wire type veth peer name wire netns ${namespaces[1].pid}`);
    const first = await testEnvironment.createRepo({
      files: { 'a.txt': LINES, 'b.txt': LINES, 'c.txt': LINES, 'd.txt': LINES },
    });
    const [ann, ben] = await Promise.all(
      [first, await testEnvironment.cloneRepo(first)].map(async (repo, index) => {
        const dir = testEnvironment.allocatePath('mount');
        await runInNamespace(
          index,
          `ip link set lo up; ip address add 10.0.0.${index + 1}/24 dev wire; ip link set wire up`,
        );
        await runInNamespace(
          index,
          `git -C ${repo} config hive.autoFastForwardGit false; hive mount ${repo} ${dir} --quiet-ms 100`,
        );
        return { repo, dir, ...testEnvironment.inDirectory(dir) };
      }),
    );
    await runHive(ben, ['join', extractInvite((await runHive(ann, ['host'])).stdout)]);
    await runInNamespace(1, 'ip link set wire down');
    await waitForStatus(ben, { sync: 'offline' });
    await runShell(
      ann,
      'sed -i s/one/ONE/ a.txt; sed -i s/four/ann/ b.txt; rm c.txt; echo ann > ann.txt; hive commit',
      'alice',
    );
    await runShell(
      ben,
      'sed -i s/seven/SEVEN/ a.txt; sed -i s/four/ben/ b.txt; echo ben >> c.txt; rm d.txt; hive commit',
      'bob',
    );
    await runInNamespace(1, 'ip link set wire up');
    await waitForConvergence([ann, ben]);
    expect((await runShell(ben, 'ls; cat a.txt b.txt')).stdout).toMatch(
      /^a.txt\nann.txt\nb.txt\nONE.*SEVEN\n.*three\nann\n/s,
    );
    const { conflicts } = await ben.getStatus();
    const copies = await Promise.all(conflicts.map(async ({ path, copy }) => [path, await ben.read(copy)]));
    expect(Object.fromEntries(copies)).toEqual({
      'b.txt': LINES.replace('four', 'ben'),
      'c.txt': `${LINES}ben\n`,
    });
    await runHive(ben, ['resolve', 'b.txt', '--mine'], 'bob');
    await waitForFile(ann, 'b.txt', LINES.replace('four', 'ben'));
  },
);

test("a file missing at mount time is not deleted on peers, and the hosting machine's erased store is repopulated", async () => {
  const testEnvironment = createTestEnvironment();
  const { ann, ben, machines } = await createTeam(testEnvironment, { flags: LONG_DEBOUNCE_FLAGS });
  await runShell(ben, 'echo ben >> b.txt');
  await waitForFile(ann, 'b.txt', `${LINES}ben\n`);
  await runHive(ann, ['unmount']);
  await runShell(testEnvironment.inDirectory(ann.repo), 'rm -r .git/hive/host/db a.txt');
  await remount(testEnvironment, ann);
  await waitForStatus(ann, { baseline: [{ path: 'a.txt' }], machines: [{}, { state: 'synced' }] });
  await runHive(ben, ['sync']);
  expect(await ben.read('a.txt')).toBe(LINES);
  await runShell(ann, 'git restore a.txt; hive sync');
  await waitForConvergence(machines);
  expect(await ann.read('b.txt')).toBe(`${LINES}ben\n`);
});

test("a peer's file that is blocked by a local file is not treated as deleted after a remount", async () => {
  const testEnvironment = createTestEnvironment();
  const prepare = (repo, name) => name === 'ben' && runShell(repo, 'echo mine > out');
  const { ann, ben, machines } = await createTeam(testEnvironment, { flags: LONG_DEBOUNCE_FLAGS, prepare });
  await runShell(ann, 'mkdir out; echo page > out/index.html');
  await waitForStatus(ben, { syncDetail: expect.stringContaining('would replace out,') });
  await runHive(ben, ['unmount']);
  await remount(testEnvironment, ben);
  expect((await ben.hive(['sync'])).stderr).toContain('would replace out,');
  await runShell(ben, 'rm out');
  await waitForFile(ben, 'out/index.html', 'page\n');
  for (const machine of machines) await runHive(machine, ['commit']);
  await waitForConvergence(machines);
  expect(await ann.read('out/index.html')).toBe('page\n');
});

test.each([
  ['on distant lines', 'sed -i 7s/$/!/ a.txt'],
  ['on adjacent lines', 'sed -i 2s/$/!/ a.txt'],
])('hive squash handles the merge commit of a reconnected machine, with edits %s', async (_, edit) => {
  const { ann, ben, machines, invite } = await createTeam(createTestEnvironment(), {
    flags: LONG_DEBOUNCE_FLAGS,
  });
  const initialHead = await getHead(ann);
  const relay = await rejoinThroughRelay(ben, invite);
  relay.partition();
  await waitForStatus(ben, { sync: 'offline' });
  await runShell(ann, 'sed -i 1s/$/?/ a.txt; hive commit; echo ann > ann.txt; hive commit', 'alice');
  await runShell(ben, `for n in $(seq 9); do ${edit}; echo $n >> b.txt; hive commit; done`, 'bob');
  relay.heal();
  await waitForStatus(ben, { sync: 'synced' });
  await runHive(ben, ['sync']);
  await waitForConvergence(machines);
  const getTreeId = (machine) => getGitOutput(machine, 'rev-parse', 'HEAD^{tree}');
  const tree = await getTreeId(ben);
  expect(await getGitOutput(ben, 'rev-list', '--merges', '--count', 'HEAD')).toBe('1');

  await runHive(ben, ['squash']);
  await waitForConvergence(machines);
  expect(await getTreeId(ann)).toBe(tree);
  const actors = await getGitOutput(
    ann,
    'log',
    '--format=%(trailers:key=Hive-Actor,valueonly)',
    `${initialHead}..`,
  );
  expect(actors.split(/\n+/).sort()).toEqual(['alice', 'bob']);
});
