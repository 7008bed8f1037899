import { expect, test } from 'vitest';
import { createTestEnvironment } from '../support/environment.js';
import { createTeam, runShell, waitForConvergence } from './support/team.js';

test("a peer's new submodule does not count as deleted, and its checked-out files are preserved", async () => {
  const testEnvironment = createTestEnvironment();
  const { ann, ben, machines } = await createTeam(testEnvironment);
  const git = 'git -c protocol.file.allow=always';
  await runShell(
    ann,
    `${git} submodule -q add ${await testEnvironment.createRepo()} vendor/lib; git commit -qm Library`,
  );
  await waitForConvergence(machines);
  expect((await runShell(ben, 'ls -A vendor/lib')).stdout).toBe('');
  await runShell(ben, `${git} submodule -q update --init`);
  expect(await ben.hive(['claim', 'vendor/lib/README.md'], { as: 'dev' })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('submodule'),
  });
  await runShell(ann, 'git -C vendor/lib commit -q --allow-empty -m Next; git commit -qam Bump; hive sync');
  await runShell(ben, 'hive sync');
  expect(await ben.read('vendor/lib/README.md')).toBe('Hello\n');
});
