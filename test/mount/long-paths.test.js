import { expect, test } from 'vitest';
import { listHiveCommits, waitForAutoCommit } from '../support/git-history.js';
import { createTestEnvironment, expectSuccess } from '../support/environment.js';

const ENTER_DEEP_DIRECTORY = `name=$(printf 'd%.0s' {1..200}); for _ in {1..22}; do mkdir $name; cd $name; done`;

test.each(['mount', 'repo'])(
  'a path too long for Git, made in the %s, blocks no other commit',
  async (side) => {
    const testEnvironment = createTestEnvironment();
    const mount = await testEnvironment.mountRepo(await testEnvironment.createRepo(), ['--quiet-ms', '100']);
    await expectSuccess(
      testEnvironment
        .inDirectory(side === 'repo' ? mount.repo : mount.dir)
        .sh(`set -e; ${ENTER_DEEP_DIRECTORY}; echo x > far.txt`, { as: 'alice' }),
    );
    await expectSuccess(mount.sh('echo two > README.md', { as: 'alice' }));
    await waitForAutoCommit(mount);
    expect(await listHiveCommits(mount)).toMatchObject([{ files: ['README.md'] }]);
    await expectSuccess(mount.sh('rm -r ddd*; hive sync', { as: 'alice' }));
    expect(await mount.getStatus()).toMatchObject({ sync: 'synced', problems: [] });
  },
);

test('a claim on a path of too many bytes is refused', async () => {
  const testEnvironment = createTestEnvironment();
  const mount = await testEnvironment.mountRepo(await testEnvironment.createRepo());
  const { code, stderr } = await mount.hive(['claim', 'é'.repeat(3000)]);
  expect([code, stderr]).toEqual([2, expect.stringContaining('6000 bytes')]);
  expect(await mount.getStatus()).toMatchObject({ sync: 'synced', claims: [] });
});
