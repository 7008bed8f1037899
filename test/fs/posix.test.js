import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTestEnvironment, expectSuccess } from '../support/environment.js';
import { mountFiles } from './support/mount.js';
import { cases } from './support/posix-cases.js';

const targets = {
  'a plain directory': async () => createTestEnvironment(),
  'the filesystem alone': () => mountFiles(),
  async 'a Hive mount'() {
    const testEnvironment = createTestEnvironment();
    return testEnvironment.mountRepo(await testEnvironment.createRepo());
  },
};

test.each(Object.keys(targets))('%s passes the POSIX cases', async (name) => {
  const target = await targets[name]();
  const { stdout } = await expectSuccess(
    target.run('node', [join(import.meta.dirname, 'support/run-posix.js')]),
  );
  expect(JSON.parse(stdout)).toEqual(Object.fromEntries(Object.keys(cases).map((name) => [name, 'passed'])));
});
