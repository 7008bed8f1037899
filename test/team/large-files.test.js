import { generateKeyPairSync } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { getGitOutput } from '../support/git-history.js';
import { createTestEnvironment, expectSuccess, waitUntil } from '../support/environment.js';
import {
  runHive,
  createTeam,
  runShell,
  waitForFile,
  waitForConvergence,
  waitForStatus,
} from './support/team.js';

const PRIVATE_KEY = generateKeyPairSync('ed25519').privateKey.export({ format: 'pem', type: 'pkcs8' });

test('small saves arrive while Git is storing a large file', async () => {
  const testEnvironment = createTestEnvironment();
  const barrierFile = testEnvironment.allocatePath('gate');
  const { ann, ben, machines } = await createTeam(testEnvironment, {
    files: { 'a.txt': 'a\n', 'large.bin': '' },
  });
  // The filter simulates slow compression. It blocks only for Hive's temporary index.
  const waitScript = `touch ${barrierFile}-reached; until [ -e ${barrierFile} ]; do sleep 0.05; done`;
  await runShell(
    ben,
    `git config filter.slow.clean 'if [ -e "$GIT_INDEX_FILE.entries" ]; then ${waitScript}; fi; cat'
    echo 'large.bin filter=slow' > .git/info/attributes
    head -c 5000000 /dev/urandom > large.bin`,
  );
  try {
    await waitUntil(() => expect(existsSync(`${barrierFile}-reached`)).toBe(true));
    await runShell(ann, 'echo ann > a.txt');
    await waitForFile(ben, 'a.txt', 'ann\n');
  } finally {
    writeFileSync(barrierFile, '');
  }
  await waitForConvergence(machines);
  expect(await getGitOutput(ann, 'cat-file', '-s', 'HEAD:large.bin')).toBe('5000000');
  await expectSuccess(testEnvironment.run('cmp', [`${ann.repo}/large.bin`, `${ben.repo}/large.bin`]));
});

test('a large file with a secret is withheld', async () => {
  const { ann, ben } = await createTeam(createTestEnvironment(), {
    files: { 'a.txt': 'a\n', 'large.txt': '' },
  });
  await runShell(ben, `(yes | head -c 5000000; echo '${PRIVATE_KEY}') > large.txt; echo ben > a.txt`);
  await waitForStatus(ben, { withheld: [{ path: 'large.txt' }] });
  await runHive(ben, ['sync']);
  await waitForFile(ann, 'a.txt', 'ben\n');
  expect(await ann.read('large.txt')).toBe('');
});

test('a checkout larger than one read batch is complete', async () => {
  const testEnvironment = createTestEnvironment();
  const { ann, ben, machines } = await createTeam(testEnvironment);
  await runShell(
    ann,
    'for n in 1 2 3 4 5; do yes $n | head -c 12000000 > $n.dat; done; git add .; git commit -qm Data',
  );
  await waitForConvergence(machines);
  const getChecksums = async (machine) => (await runShell(machine, 'md5sum *.dat')).stdout;
  expect(await getChecksums(ben)).toBe(await getChecksums(ann));
  await runShell(testEnvironment.inDirectory(ben.repo), 'rm *.dat');
  await waitUntil(async () => expect(await getGitOutput(ann, 'ls-files', '*.dat')).toBe(''));
});
