import { expect, test } from 'vitest';
import { createTestEnvironment, expectSuccess, waitUntil } from '../support/environment.js';

test('changes that a soft reset uncommits are listed as baseline and stay uncommitted, even after a crash', async () => {
  const testEnvironment = createTestEnvironment();
  const mount = await testEnvironment.mountRepo(
    await testEnvironment.createRepo({ files: { 'a.txt': 'one\n' } }),
  );
  await expectSuccess(
    mount.sh('echo two > a.txt && hive commit && git reset -q --soft HEAD~', { as: 'alice' }),
  );
  await waitUntil(async () => expect((await mount.getStatus()).baseline).toEqual([{ path: 'a.txt' }]));
  await expectSuccess(mount.hive(['sync']));

  process.kill(mount.pid, 'SIGKILL');
  await waitUntil(async () =>
    (await testEnvironment.hive(['mount', mount.repo, mount.dir])).stdout.includes('Mounted'),
  );
  await expectSuccess(mount.hive(['sync']));

  expect((await mount.git('status', '--short')).stdout).toBe('M  a.txt\n');
  expect(await mount.read('a.txt')).toBe('two\n');
});
