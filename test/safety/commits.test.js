import { expect, test } from 'vitest';
import { getGitOutput, listHiveCommits, waitForAutoCommit } from '../support/git-history.js';
import { expectSuccess, waitUntil } from '../support/environment.js';
import { buildFiles, createMount } from './support.js';

const FILES = buildFiles(['a.txt', 'b.txt']);
const waitForUnlock = (mount) => waitUntil(async () => expect((await mount.getStatus()).locks).toEqual([]));

test.each([
  ['in the mount', (mount) => mount],
  ['outside the mount', (mount) => mount.underlying],
])("HEAD and the index do not change while a user's commit runs %s", async (_, getRunner) => {
  const mount = await createMount(FILES, ['--quiet-ms', '0']);
  const [startedFile, resumeFile] = ['started', 'go'].map(mount.testEnvironment.allocatePath);
  const hook = `#!/bin/sh\ntouch ${startedFile}; until [ -e ${resumeFile} ]; do sleep 0.05; done\n`;
  await mount.underlying.sh('cat > .git/hooks/commit-msg; chmod +x .git/hooks/commit-msg', { input: hook });
  const commit = getRunner(mount).start('git', ['commit', '--allow-empty', '-m', 'By hand'], { as: 'bob' });
  await waitUntil(() => expectSuccess(mount.run('test', ['-e', startedFile])));
  await mount.alice('echo work >> a.txt');
  await waitForUnlock(mount);
  expect(await mount.alice('git log --format=%s; git diff --cached --name-only')).toBe('Start\n');
  await mount.run('touch', [resumeFile]);
  await expectSuccess(commit.done);
  await waitForAutoCommit(mount);
  expect(await getGitOutput(mount, 'log', '--format=%s')).toBe('Update a.txt\nBy hand\nStart');
});

test('a failed commit releases its locks, is reported in status, and is retried', async () => {
  const mount = await createMount(FILES, []);
  await mount.alice('git config commit.gpgSign true; git config gpg.program false; echo work >> a.txt');
  await waitUntil(async () => expect(await mount.alice('hive status')).toContain('commit for alice failed'));
  await waitForUnlock(mount);
  await mount.alice('git config --unset commit.gpgSign');
  await waitForAutoCommit(mount);
  expect(await listHiveCommits(mount)).toMatchObject([{ actor: 'alice', files: ['a.txt'] }]);
  expect(await mount.alice('hive status')).not.toContain('failed');
});

test('with --no-commit, changes stay protected until git commit, hive commit or the unmount commits them', async () => {
  const mount = await createMount(FILES, ['--no-commit']);
  await mount.alice('echo first >> a.txt');
  await waitForUnlock(mount);
  expect((await mount.bob.tryRun('git stash')).code).not.toBe(0);
  await mount.alice('git commit -am "By hand"');
  await mount.bob('git reset --hard; echo second >> b.txt; hive commit -m Asked');
  await mount.carol('echo third >> a.txt');
  await expectSuccess(mount.testEnvironment.hive(['unmount', mount.dir]));
  expect(await getGitOutput(mount.underlying, 'log', '--format=%s')).toBe(
    'Update a.txt\nAsked\nBy hand\nStart',
  );
});

test('with --no-commit, an undone change does not block Git commands', async () => {
  const mount = await createMount(FILES, ['--no-commit']);
  await mount.alice('rm a.txt; hive undo');
  await waitUntil(() => mount.bob('git reset --hard'));
  expect(await mount.bob('hive status')).not.toContain('Not committed');
});
