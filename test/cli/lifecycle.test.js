import { readFileSync, readlinkSync } from 'node:fs';
import { beforeEach, expect, test } from 'vitest';
import { listHiveMounts } from '../../src/fs/mount-table.ts';
import { getGitOutput, listHiveCommits } from '../support/git-history.js';
import { isRunning, createTestEnvironment, expectSuccess, waitUntil } from '../support/environment.js';
import { expectCliError } from './expect-cli-error.js';

const LONG_DEBOUNCE_FLAGS = ['--quiet-ms', '600000'];
let testEnvironment, repo;

beforeEach(async () => {
  testEnvironment = createTestEnvironment();
  repo = await testEnvironment.createRepo({ files: { 'a.txt': 'one\n' } });
});

async function killDaemon(mount) {
  process.kill(mount.pid, 'SIGKILL');
  await waitUntil(async () => (await testEnvironment.run('stat', ['-f', mount.dir])).code !== 0);
}

test('the mount message lists baseline files and explains auto-commit', async () => {
  await testEnvironment.inDirectory(repo).sh('echo draft > notes.txt');
  const { message } = await testEnvironment.mountRepo(repo);
  expect(message).toMatch(
    /^Mounted .* on main at \w{7}\.\n.*hive diff.*\n\n.*left alone.*\n {2}notes.txt\n$/,
  );
});

test('the daemon inherits neither paths in its own mount nor HIVE_AGENT', async () => {
  const dir = `${testEnvironment.root}/deep/er mount`;
  const env = { PATH: `${dir}/node_modules/.bin:.:${testEnvironment.env.PATH}` };
  const { pid } = await testEnvironment.mountRepo(repo, [], { dir, env, as: 'alice' });
  const environment = readFileSync(`/proc/${pid}/environ`, 'utf8');
  expect(environment).not.toMatch(/HIVE_AGENT|er mount/);
  expect(readlinkSync(`/proc/${pid}/cwd`)).toBe('/');
});

test('unmount commits, stops the daemon and unregisters, even when run inside the mount', async () => {
  const mount = await testEnvironment.mountRepo(repo, LONG_DEBOUNCE_FLAGS);
  await expectSuccess(mount.sh('echo two > a.txt', { as: 'alice' }));
  const { stdout } = await expectSuccess(mount.hive(['unmount']));

  expect(stdout).toMatch(/^Committed \w{7} for alice: .*\nUnmounted /);
  expect(isRunning(mount.pid)).toBe(false);
  expect(listHiveMounts()).not.toContain(mount.dir);
  expect(await listHiveCommits(testEnvironment.inDirectory(repo))).toMatchObject([
    { actor: 'alice', files: ['a.txt'] },
  ]);
  expect((await testEnvironment.hive(['mount'])).stdout).toMatch(/No mounts are registered/);
});

test('unmount in another repo reports which mount it selects', async () => {
  const mount = await testEnvironment.mountRepo(repo);
  const other = await testEnvironment.createRepo();
  const { stderr } = await expectSuccess(testEnvironment.inDirectory(other).hive(['unmount']));
  expect(stderr).toContain(`${other} is not mounted, so this is about ${mount.dir}.`);
});

test('unmount reports a file open for writing, and requires --force', async () => {
  const mount = await testEnvironment.mountRepo(repo);
  const writer = mount.start('sh', ['-c', 'exec 3>>a.txt; echo open; read _'], { as: 'alice', input: null });
  await waitUntil(() => writer.stdout);
  expectCliError(await testEnvironment.hive(['unmount']), /a\.txt[^]*--force/);
  await expectSuccess(testEnvironment.hive(['unmount', '--force']));
  expect(isRunning(mount.pid)).toBe(false);
});

test('after a crash, commands print the remedy, and "hive mount" restores the mount with its flags', async () => {
  const mount = await testEnvironment.mountRepo(repo, ['--no-commit']);
  await killDaemon(mount);
  expectCliError(await testEnvironment.hive(['-C', mount.dir, 'status']), /stopped serving.*hive mount/);
  expectCliError(await testEnvironment.inDirectory(repo).hive(['status']), /stopped serving/);
  expect((await testEnvironment.hive(['doctor'])).stdout).toContain(mount.dir);

  await expectSuccess(testEnvironment.hive(['mount']));
  expect(await mount.getStatus()).toMatchObject({ repo, autoCommit: false });
});

test('unmount clears a dead mount, and the next mount commits the pending saves', async () => {
  const mount = await testEnvironment.mountRepo(repo, LONG_DEBOUNCE_FLAGS);
  await expectSuccess(mount.sh('echo two > a.txt', { as: 'alice' }));
  // A save that the store does not have yet is listed as interrupted instead.
  await waitUntil(() => expectSuccess(testEnvironment.sh(`grep -rqa path/a.txt ${repo}/.git/hive/machine`)));
  await killDaemon(mount);
  expect((await expectSuccess(testEnvironment.hive(['unmount', mount.dir]))).stdout).toMatch(
    /dead mount[^]*next mount recovers/,
  );
  expect(listHiveMounts()).not.toContain(mount.dir);

  const next = await testEnvironment.mountRepo(repo);
  await waitUntil(async () => (await getGitOutput(next, 'show', 'HEAD:a.txt')) === 'two');
});

test('concurrent mounts are all registered, and one failure does not prevent restoring the others', async () => {
  const [deletedMount, intactMount] = await Promise.all([
    testEnvironment.mountRepo(repo),
    testEnvironment.mountRepo(await testEnvironment.createRepo()),
  ]);
  expectCliError(await testEnvironment.hive(['status']), new RegExp(`-C DIR: .*${intactMount.dir}`));
  await Promise.all([killDaemon(deletedMount), killDaemon(intactMount)]);
  await testEnvironment.run('rm', ['-rf', repo]);

  const { code, stderr } = await testEnvironment.hive(['mount']);
  expect({ code, stderr }).toEqual({
    code: 1,
    stderr: expect.stringMatching(/does not exist[^]*hive unmount/),
  });
  expect((await intactMount.getStatus()).repo).toBe(intactMount.repo);
  await expectSuccess(testEnvironment.hive(['unmount', deletedMount.dir]));
  await expectSuccess(testEnvironment.hive(['mount']));
});

test.each(['SIGINT', 'SIGTERM'])('--foreground commits and unmounts on %s', async (signal) => {
  const dir = testEnvironment.allocatePath('mount');
  const command = testEnvironment.start('hive', ['mount', repo, dir, '--foreground', ...LONG_DEBOUNCE_FLAGS]);
  await waitUntil(() => {
    expect(command.stdout + command.stderr).toContain('Mounted');
  });
  await expectSuccess(testEnvironment.inDirectory(dir).sh('echo two > a.txt', { as: 'alice' }));
  command.kill(signal);

  await expectSuccess(command.done);
  expect(listHiveMounts()).not.toContain(dir);
  expect(await getGitOutput(testEnvironment.inDirectory(repo), 'show', 'HEAD:a.txt')).toBe('two');
});

test('serve prints an invite that join accepts with extra whitespace and a command prefix, and stops on SIGTERM', async () => {
  const server = testEnvironment.start('hive', ['serve', '--data', 'data', '--listen', '127.0.0.1:0']);
  const [, invite] = await waitUntil(() => /hive join (\S+)\n/.exec(server.stdout));
  const mount = await testEnvironment.mountRepo(repo);
  await expectSuccess(
    mount.hive([
      'join',
      `  hive join ${invite.slice(0, 20)}\r\n${invite.slice(20, 30)}`,
      `${invite.slice(30)} `,
    ]),
  );
  expect((await mount.hive(['status'])).stdout).toMatch(/Joined to 127\.0\.0\.1:/);
  server.kill('SIGTERM');
  await expectSuccess(server.done);
});
