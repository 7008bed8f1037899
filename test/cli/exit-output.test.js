import { expect, test } from 'vitest';
import { createTestEnvironment, expectSuccess } from '../support/environment.js';

test('an unmount whose commit fails prints the cause and the uncommitted files, and exits 1', async () => {
  const testEnvironment = createTestEnvironment();
  const mount = await testEnvironment.mountRepo(await testEnvironment.createRepo(), ['--no-commit']);
  const script =
    'git config commit.gpgSign true; git config gpg.program false; echo a > a.txt; echo B=1 > .env';
  await expectSuccess(mount.sh(script, { as: 'alice' }));
  const { code, stdout, stderr } = await testEnvironment.hive(['unmount']);
  expect(stdout).toMatch(/Unmounted[^]*not committed\n {2}a\.txt\n {2}\.env\n/);
  expect(stderr).toMatch(/The last commit failed: .*sign/);
  expect(code).toBe(1);
});

test('a bad --listen address is a usage error, and creates nothing', async () => {
  const testEnvironment = createTestEnvironment();
  const { code, stderr } = await testEnvironment.hive([
    'serve',
    '--data',
    'data',
    '--listen',
    '127.0.0.1:99999',
  ]);
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining('HOST:PORT') });
  expect((await testEnvironment.sh('test -e data')).code).toBe(1);
});

test('a piped command prints progress only after the progress delay', async () => {
  const testEnvironment = createTestEnvironment();
  const repo = await testEnvironment.createRepo();
  const startedAt = Date.now();
  const { stderr } = await expectSuccess(
    testEnvironment.hive(['mount', repo, testEnvironment.allocatePath('mount')]),
  );
  expect(stderr === '' || Date.now() - startedAt >= 5000).toBe(true);
});
