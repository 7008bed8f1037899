import { expect, test } from 'vitest';
import { getGitOutput, listHiveCommits } from '../support/git-history.js';
import { createTestEnvironment, expectSuccess, waitUntil } from '../support/environment.js';

const PRIVATE_WRITES = `set -e
  echo MARKED=1 > .env
  cp .env .env.bak
  mkdir -p node_modules/left-pad
  for name in node_modules/left-pad/index.js .notes.txt.swp notes.txt~ '#notes.txt#'; do echo MARKED > $name; done
  touch 4913
  cat ~/key >> notes.txt
  cp ~/key pasted.txt`;

test('secrets, dependencies and editor files reach neither the host nor a commit', async () => {
  const testEnvironment = createTestEnvironment();
  await expectSuccess(
    testEnvironment.run('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', `${testEnvironment.home}/key`]),
  );
  const keyLine = (await testEnvironment.read(`${testEnvironment.home}/key`)).split('\n')[3];
  const server = testEnvironment.start('hive', ['serve', '--data', 'data', '--listen', '127.0.0.1:0']);
  const [, invite] = await waitUntil(() => /hive join (\S+)\n/.exec(server.stdout));
  const mount = await testEnvironment.mountRepo(
    await testEnvironment.createRepo({ files: { 'notes.txt': 'one\n' } }),
  );
  await expectSuccess(mount.hive(['join', invite]));

  await expectSuccess(
    mount.sh(`${PRIVATE_WRITES}; echo PUBLISHED > .env.example; hive commit; hive sync`, { as: 'alice' }),
  );
  const { withheld } = await mount.getStatus();
  expect(withheld.map(({ path }) => path).sort()).toEqual(['.env', '.env.bak', 'notes.txt', 'pasted.txt']);
  await expectSuccess(testEnvironment.hive(['unmount']));

  const repo = testEnvironment.inDirectory(mount.repo);
  expect(await listHiveCommits(repo)).toMatchObject([{ files: ['.env.example'] }]);
  const objects = await getGitOutput(repo, 'cat-file', '--batch-all-objects', '--batch');
  const hostFiles = (await testEnvironment.sh('find data -type f -exec cat {} +')).stdout;
  for (const stored of [objects, hostFiles]) {
    expect(['PUBLISHED', 'MARKED', keyLine].filter((text) => stored.includes(text))).toEqual(['PUBLISHED']);
  }
  expect(await repo.read('.env')).toBe('MARKED=1\n');
});

test('status gives the reason a file is withheld, and hive commit PATH commits it', async () => {
  const testEnvironment = createTestEnvironment();
  const mount = await testEnvironment.mountRepo(await testEnvironment.createRepo());
  await expectSuccess(mount.sh('echo PORT=3000 > .env', { as: 'alice' }));
  await waitUntil(async () => {
    expect((await mount.hive(['status'])).stdout).toMatch(/hive commit PATH.*\n {2}\.env: \w/);
  });
  await expectSuccess(mount.hive(['commit', '.env'], { as: 'alice' }));
  expect(await getGitOutput(mount, 'show', 'HEAD:.env')).toBe('PORT=3000');
});
