import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { createTestEnvironment, waitUntil } from '../support/environment.js';
import {
  rejoinThroughRelay,
  runHive,
  createTeam,
  mountAs,
  LONG_TIMEOUT,
  SHORT_DEBOUNCE_FLAGS,
  startServer,
  runShell,
  waitForFile,
  waitForConvergence,
  waitForStatus,
} from './support/team.js';

/** Random, so that LevelDB's compression leaves it intact for grep. */
const generateSecret = () => randomBytes(12).toString('hex');

async function findStoreFilesContaining(testEnvironment, secret, machines, server) {
  const directories = [...machines.map(({ repo }) => `${repo}/.git/hive`), ...(server ? [server.data] : [])];
  return (await testEnvironment.run('grep', ['-rlaF', secret, ...directories])).stdout;
}

test('a purge reaches hive serve, a machine that was offline, and versions saved before joining', async () => {
  const testEnvironment = createTestEnvironment();
  const repo = await testEnvironment.createRepo();
  const repos = [repo, await testEnvironment.cloneRepo(repo)];
  const machines = await Promise.all(
    ['ann', 'ben'].map((name, index) => mountAs(testEnvironment, name, repos[index])),
  );
  const [ann, ben] = machines;
  const secret = generateSecret();
  await runShell(ann, `echo ${secret} > leak.txt; hive sync`);
  const server = await startServer(testEnvironment);
  for (const machine of machines) await runHive(machine, ['join', server.invite]);
  const relay = await rejoinThroughRelay(ben, server.invite);
  await waitForFile(ben, 'leak.txt', `${secret}\n`);
  await runShell(ben, 'echo more >> leak.txt; hive sync');
  await waitForConvergence(machines);
  relay.partition();
  await waitForStatus(ben, { sync: 'offline' });

  await runShell(ann, 'rm leak.txt; hive purge leak.txt');
  expect(await findStoreFilesContaining(testEnvironment, secret, [ann], server)).toBe('');
  relay.heal();
  await waitForConvergence(machines);
  await waitUntil(
    async () => expect(await findStoreFilesContaining(testEnvironment, secret, [ben])).toBe(''),
    LONG_TIMEOUT,
  );
});

test.each([
  ['committed', SHORT_DEBOUNCE_FLAGS],
  ['uncommitted', [...SHORT_DEBOUNCE_FLAGS, '--no-commit']],
])('a %s file that is deleted only after its purge leaves no version', async (_, flags) => {
  const testEnvironment = createTestEnvironment();
  const { ann, machines } = await createTeam(testEnvironment, { flags });
  const secret = generateSecret();
  await runShell(ann, `echo ${secret} > leak.txt; hive purge leak.txt; rm leak.txt; hive sync`);
  await waitForConvergence(machines);
  await waitUntil(
    async () => expect(await findStoreFilesContaining(testEnvironment, secret, machines)).toBe(''),
    LONG_TIMEOUT,
  );
});

test('a purge preserves the uncommitted version, and those that are saved after it', async () => {
  const testEnvironment = createTestEnvironment();
  const { ann, ben, invite } = await createTeam(testEnvironment, {
    flags: [...SHORT_DEBOUNCE_FLAGS, '--no-commit'],
  });
  await runHive(ben, ['leave']);
  await runShell(ann, 'echo old > a.txt; hive sync; echo fixed > a.txt; hive purge a.txt');
  await runHive(ben, ['join', invite]);
  await waitForFile(ben, 'a.txt', 'fixed\n');

  await runShell(ben, 'hive commit a.txt; echo second > a.txt; hive commit; echo third > a.txt; hive commit');
  await runShell(ben, `hive leave; hive join ${invite}; hive sync; hive undo`);
  await waitForFile(ann, 'a.txt', 'second\n');
});
