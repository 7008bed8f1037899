import { expect, test } from 'vitest';
import { createTestEnvironment, expectSuccess, waitUntil } from '../support/environment.js';

test('a Git lock file left in a killed mount is removed by the next mount', async () => {
  const testEnvironment = createTestEnvironment();
  const mount = await testEnvironment.mountRepo(await testEnvironment.createRepo());
  await expectSuccess(mount.sh(': > .git/index.lock; : > .git/refs/heads/main.lock; echo work > new.txt'));
  process.kill(mount.pid, 'SIGKILL');
  await waitUntil(async () =>
    (await testEnvironment.hive(['mount', mount.repo, mount.dir])).stdout.includes('Mounted'),
  );
  await expectSuccess(mount.hive(['commit', 'new.txt']));
  expect((await mount.git('show', 'HEAD:new.txt')).stdout).toBe('work\n');
});

test('any other stale Git lock file is preserved and reported in status', async () => {
  const testEnvironment = createTestEnvironment();
  const mount = await testEnvironment.mountRepo(await testEnvironment.createRepo());
  await expectSuccess(mount.sh(': > .git/index.lock; echo work > new.txt'));
  await waitUntil(async () => expect((await mount.getStatus()).problems.join()).toContain('index.lock'), {
    timeoutMs: 30_000,
  });
  await expectSuccess(mount.sh('rm .git/index.lock && hive sync'));
  expect((await mount.git('show', 'HEAD:new.txt')).stdout).toBe('work\n');
  expect((await mount.getStatus()).problems).toEqual([]);
});

test('a mount that failed to start is not treated as a crash', async () => {
  const testEnvironment = createTestEnvironment();
  const repo = await testEnvironment.createRepo();
  await expectSuccess(
    testEnvironment.inDirectory(repo).sh('mv .git/index .git/good; echo junk > .git/index'),
  );
  expect((await testEnvironment.hive(['mount', repo, testEnvironment.allocatePath('mount')])).code).toBe(1);
  await expectSuccess(testEnvironment.inDirectory(repo).sh('mv .git/good .git/index; : > .git/config.lock'));
  await expectSuccess((await testEnvironment.mountRepo(repo)).sh('test -e .git/config.lock'));
});
