import { expect, test } from 'vitest';
import { createTestEnvironment, expectSuccess } from '../support/environment.js';

const RECORD_1000_DECISIONS = `
  const fs = require('node:fs');
  for (let count = 0; count < 1000; count++) {
    const control = fs.openSync('.hive/control', 'r+');
    fs.writeSync(control, JSON.stringify({ op: 'note', args: { kind: 'decision', text: 'Yes' } }) + '\\n', 0);
    fs.readFileSync(control);
    fs.closeSync(control);
  }`;

test('past 10,000 claims a new one is refused, and an old one can be renewed', async () => {
  const testEnvironment = createTestEnvironment();
  const mount = await testEnvironment.mountRepo(await testEnvironment.createRepo());
  await expectSuccess(
    mount.sh('set -e; for n in {1..10}; do hive claim $n-{1..1000}; done', { as: 'alice' }),
  );
  const refused = await mount.hive(['claim', 'more'], { as: 'alice' });
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('over 10000 claims') });
  await expectSuccess(mount.hive(['claim', '1-1'], { as: 'alice' }));
});

test('past 1,000 decisions and questions a new one is refused, and a note is not', async () => {
  const testEnvironment = createTestEnvironment();
  const mount = await testEnvironment.mountRepo(await testEnvironment.createRepo());
  await expectSuccess(mount.run('node', ['-e', RECORD_1000_DECISIONS]));
  const refused = await mount.hive(['note', '--kind', 'question', 'Why?']);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('--withdraw') });
  await expectSuccess(mount.hive(['note', 'Still here']));
});
