import { expect, test } from 'vitest';
import { createTestEnvironment, expectSuccess, waitUntil, writeFiles } from '../support/environment.js';
import { openTerminal, waitForScreen } from './terminal.js';

async function startTui(flags = []) {
  const testEnvironment = createTestEnvironment();
  const mount = await testEnvironment.mountRepo(
    await testEnvironment.createRepo({ files: { 'a.txt': 'one\n' } }),
    flags,
  );
  const terminal = await openTerminal(testEnvironment, `cd ${mount.dir} && hive tui`, {
    columns: 100,
    rows: 30,
  });
  await waitForScreen(terminal, '● synced');
  return { testEnvironment, mount, terminal };
}

test('shows a save and its diff, commits it and undoes it', async () => {
  const { mount, terminal } = await startTui(['--quiet-ms', '600000']);
  await expectSuccess(mount.sh('echo two >> a.txt', { as: 'ada' }));
  await waitForScreen(terminal, '1 uncommitted');
  await terminal.sendKeys('2', 'Enter');
  await waitForScreen(terminal, '+two');
  await terminal.typeText('qc');
  await waitForScreen(terminal, /Committed \w+ for ada/, '✓ all committed');
  expect((await mount.git('show', 'HEAD:a.txt')).stdout).toBe('one\ntwo\n');

  await terminal.typeText('/ada\r1u');
  await waitForScreen(terminal, 'The last change by ada');
  await terminal.sendKeys('y');
  await waitUntil(async () => expect(await mount.read('a.txt')).toBe('one\n'));
});

test('requires confirmation to commit a mass delete or a withheld file', async () => {
  const { mount, terminal } = await startTui();
  await expectSuccess(
    mount.sh('touch {1..30}.txt && hive commit && rm *.txt && echo A=1 > .env', { as: 'ada' }),
  );
  await waitForScreen(terminal, '1 problem', '1 withheld');
  await terminal.sendKeys('c');
  await waitForScreen(terminal, 'Commit anyway?');
  await terminal.typeText('n3Gc');
  await waitForScreen(terminal, 'Commit .env?');
  await terminal.sendKeys('y');
  await waitForScreen(terminal, 'Committed');
  expect((await mount.git('ls-tree', '--name-only', 'HEAD')).stdout).toMatch(/^\.env\n1\.txt\n/);
});

test('claims, shows a refusal, releases, and forces a release', async () => {
  const { mount, terminal } = await startTui();
  await terminal.typeText('aa.txt\rMy turn\r');
  await waitForScreen(terminal, '1 protected for you', 'My turn');
  expect((await mount.sh('echo two > a.txt', { as: 'ada' })).code).toBe(1);
  await waitForScreen(terminal, /refusal +ada/);
  await terminal.typeText('2r');
  await waitForScreen(terminal, 'Every file is free');

  await expectSuccess(mount.hive(['claim', 'a.txt', '--intent', 'Hers'], { as: 'ada' }));
  await waitForScreen(terminal, '1 busy');
  await terminal.typeText('Ry');
  await waitForScreen(terminal, 'Every file is free');
  expect((await mount.getStatus()).claims).toEqual([]);
});

test('resolves a conflict, and records and withdraws a decision', async () => {
  const { mount, terminal } = await startTui();
  await expectSuccess(mount.sh('hive claim a.txt && echo held > a.txt', { as: 'ada' }));
  await waitForScreen(terminal, /commit +ada/);
  await writeFiles(mount.repo, { 'a.txt': 'late\n' });
  await waitForScreen(terminal, '1 conflict');
  await expectSuccess(mount.hive(['release'], { as: 'ada' }));
  await terminal.typeText('3mm');
  await waitForScreen(terminal, 'No conflicts or withheld files');
  expect(await mount.read('a.txt')).toBe('late\n');

  await terminal.typeText('dUse tabs\r');
  await waitForScreen(terminal, 'Decisions and leases · 1');
  await terminal.typeText('5wy');
  await waitForScreen(terminal, 'Withdrew', 'None.');
});

test("follows a lease's console, and shows the invite", async () => {
  const { mount, terminal } = await startTui();
  const lease = mount.start('hive', ['lease', 'dev', '--', 'cat'], { as: 'ada', input: null });
  await waitForScreen(terminal, /lease +dev/);
  await terminal.sendKeys('5', 'Enter');
  lease.stdin.write('listening\n');
  await waitForScreen(terminal, 'Console of dev', 'listening');

  await expectSuccess(mount.hive(['host', '--listen', '127.0.0.1:0']));
  await waitForScreen(terminal, 'hosting');
  await terminal.sendKeys('i');
  await waitForScreen(terminal, (await mount.hive(['invite'])).stdout.slice(0, 40));
});

test('reconnects after a remount, and quits during a long poll', async () => {
  const { testEnvironment, mount, terminal } = await startTui();
  await expectSuccess(testEnvironment.hive(['unmount', mount.dir]));
  await waitForScreen(terminal, '● disconnected', 'hive mount');
  await testEnvironment.mountRepo(mount.repo, [], { dir: mount.dir });
  await expectSuccess(mount.hive(['note', 'back again']));
  await waitForScreen(terminal, '● synced', 'back again');
  await terminal.sendKeys('q');
  await waitForScreen(terminal, 'exited with 0');
});

test('prints one plain snapshot when piped', async () => {
  const testEnvironment = createTestEnvironment();
  const mount = await testEnvironment.mountRepo(await testEnvironment.createRepo());
  await expectSuccess(mount.hive(['claim', 'README.md', '--intent', 'Tidy \x1b[31mup'], { as: 'ada' }));
  const { stdout } = await expectSuccess(mount.hive(['tui']));
  expect(stdout).toMatch(/claim +README\.md +ada +Tidy \\x1b\[31mup/);
  expect(stdout).not.toContain('\x1b');
});
