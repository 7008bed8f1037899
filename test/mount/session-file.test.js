import { expect, test } from 'vitest';
import { createTestEnvironment, expectSuccess, waitUntil } from '../support/environment.js';

// Other tests rely on this: `getStatus` reads the file instead of running the command.
test('.hive/session.json has the same state as hive status --json', async () => {
  const testEnvironment = createTestEnvironment();
  const mount = await testEnvironment.mountRepo(await testEnvironment.createRepo(), ['--quiet-ms', '600000']);
  const options = { as: 'alice' };
  await expectSuccess(mount.sh('hive claim src; echo two > README.md; echo A=1 > .env', options));
  await waitUntil(async () => {
    const printed = JSON.parse((await expectSuccess(mount.hive(['status', '--json'], options))).stdout);
    expect(printed).toMatchObject({ you: 'alice', claims: [{ path: 'src' }], withheld: [{ path: '.env' }] });
    // The command's `revision` is a token for long polling, and the file's is a counter.
    expect(await mount.getStatus(options)).toEqual({
      ...printed,
      actor: 'alice',
      revision: expect.any(Number),
    });
  });
});
