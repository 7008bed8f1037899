import { expect, test } from 'vitest';
import { getGitOutput } from '../support/git-history.js';
import { createTestEnvironment, waitUntil } from '../support/environment.js';
import {
  getHead,
  runHive,
  createTeam,
  LONG_TIMEOUT,
  SHORT_DEBOUNCE_FLAGS,
  remount,
  runShell,
  waitForFile,
  waitForConvergence,
  waitForStatus,
} from './support/team.js';

const PUSH_FLAGS = { ann: [...SHORT_DEBOUNCE_FLAGS, '--push'] };
const buildInstallHookScript = (path, script) =>
  `printf '#!/bin/sh\\n%s\\n' '${script}' > ${path}; chmod +x ${path}`;

async function pushFromOtherClone(testEnvironment, origin, edit) {
  const other = testEnvironment.inDirectory(await testEnvironment.cloneRepo(origin));
  await runShell(other, `${edit}; git add .; git commit -qm Elsewhere; git push -q`);
  return getHead(other);
}

test("--push publishes the team's commits and integrates new upstream commits", async () => {
  const testEnvironment = createTestEnvironment();
  const { ann, ben, machines, origin } = await createTeam(testEnvironment, { flags: PUSH_FLAGS });
  const waitForPush = (path) =>
    waitUntil(() => getGitOutput(testEnvironment.inDirectory(origin), 'show', `HEAD:${path}`), LONG_TIMEOUT);
  await runShell(ben, 'echo first > first.txt');
  await waitForPush('first.txt');
  const upstreamHead = await pushFromOtherClone(testEnvironment, origin, 'echo up > up.txt');
  await runShell(ben, 'echo second > second.txt');
  await waitForPush('second.txt');
  await waitForConvergence(machines);
  expect(await getHead(testEnvironment.inDirectory(origin))).toBe(await getHead(ben));
  expect(await getGitOutput(ben, 'rev-parse', 'HEAD~')).toBe(upstreamHead);

  await runShell(ann, 'git switch -qc topic; echo topic > topic.txt');
  await waitUntil(async () =>
    expect(await getGitOutput(ann, 'rev-parse', '--abbrev-ref', '@{u}')).toBe('origin/topic'),
  );
});

test('a rejected push is shown and never forced', async () => {
  const testEnvironment = createTestEnvironment();
  const { ann, origin } = await createTeam(testEnvironment, { size: 1, flags: PUSH_FLAGS });
  await runShell(
    testEnvironment.inDirectory(origin),
    buildInstallHookScript('hooks/pre-receive', 'echo Review needed; exit 1'),
  );
  await runShell(ann, 'sed -i s/one/mine/ a.txt');
  await waitForStatus(ann, { problems: [expect.stringContaining('Review needed')] });
  await runShell(testEnvironment.inDirectory(origin), 'rm hooks/pre-receive');
  const theirs = await pushFromOtherClone(testEnvironment, origin, 'sed -i s/one/theirs/ a.txt');
  await ann.hive(['sync']);
  await waitForStatus(ann, { problems: [expect.stringMatching(/overlaps.*a\.txt/)] });
  expect(await getHead(testEnvironment.inDirectory(origin))).toBe(theirs);
  expect(await ann.read('a.txt')).toMatch(/^mine/);
});

test.each([
  ['a branch', 'true'],
  [
    'a branch that tracks a local one',
    'git config remote.pushDefault origin; git switch -qc next --track topic; git commit -q --allow-empty -m Next',
  ],
])('the first push of %s is scanned for secrets', async (_, extraScript) => {
  const testEnvironment = createTestEnvironment();
  const { ann, origin } = await createTeam(testEnvironment, { size: 1, flags: PUSH_FLAGS });
  await runShell(ann, 'hive leave; hive unmount');
  await runShell(
    testEnvironment.inDirectory(ann.repo),
    `git switch -qc topic; echo A=1 > .env; git add .env; git commit -qm Settings; ${extraScript}`,
  );
  await remount(testEnvironment, ann);
  await waitForStatus(ann, { problems: [expect.stringMatching(/\.env has the name of a secret/)] });
  expect(await getGitOutput(testEnvironment.inDirectory(origin), 'branch')).toBe('* main');
});

test('a push that a remote other than the upstream rejects is reported', async () => {
  const testEnvironment = createTestEnvironment();
  const { ann, origin } = await createTeam(testEnvironment, { size: 1, flags: PUSH_FLAGS });
  const fork = testEnvironment.allocatePath('fork');
  await runShell(ann, `git clone -q --bare ${origin} ${fork}`);
  await pushFromOtherClone(testEnvironment, fork, 'echo other > other.txt');
  await runShell(ann, `git remote add fork ${fork}; git config remote.pushDefault fork; echo more >> a.txt`);
  await waitForStatus(ann, { problems: [expect.stringContaining('The push failed')] });
});

test('a push runs the pre-push hook and no other, and is aborted if it fails', async () => {
  const testEnvironment = createTestEnvironment();
  const hooks = [
    'mkdir ~/hooks; git config core.hooksPath "~/hooks"',
    buildInstallHookScript(
      '~/hooks/pre-push',
      'cat > ~/pushed; test -e ~/allow || { echo Tests fail >&2; exit 1; }',
    ),
    buildInstallHookScript('~/hooks/reference-transaction', 'touch ~/other'),
  ];
  const { ann, origin } = await createTeam(testEnvironment, {
    size: 1,
    flags: PUSH_FLAGS,
    prepare: (repo) => runShell(repo, hooks.join(';')),
  });
  const initialHead = await getHead(ann);
  await runShell(ann, 'echo new > new.txt');
  await waitForStatus(ann, { problems: [expect.stringContaining('Tests fail')] });
  expect(await getHead(testEnvironment.inDirectory(origin))).toBe(initialHead);
  await runShell(ann, 'touch ~/allow; hive sync; test ! -e ~/other');
  const head = await getHead(ann);
  expect(await getHead(testEnvironment.inDirectory(origin))).toBe(head);
  expect(await ann.read(`${testEnvironment.home}/pushed`)).toBe(
    `${head} ${head} refs/heads/main ${initialHead}\n`,
  );
});

test('without --push, a clean team fast-forwards and pushes nothing, and status shows each machine', async () => {
  const testEnvironment = createTestEnvironment();
  const { ann, ben, machines, origin } = await createTeam(testEnvironment);
  const upstreamHead = await pushFromOtherClone(testEnvironment, origin, 'echo up > up.txt');
  await runHive(ben, ['sync']);
  await waitForFile(ann, 'up.txt', 'up\n');
  await runShell(ben, 'echo more >> a.txt; hive sync', 'bob');
  await waitForConvergence(machines);
  const health = { branch: 'main', head: await getHead(ben), upstream: 'origin/main', state: 'synced' };
  const other = { ...health, name: 'ben', user: 'ben', root: ben.repo, ahead: 1, behind: 0, dirty: [] };
  await waitForStatus(ann, {
    machines: [health, { ...other, actors: expect.arrayContaining([expect.stringContaining('bob')]) }],
  });
  expect((await runHive(ann, ['status'])).stdout).toMatch(/ben.*main/);
  await runHive(ben, ['unmount']);
  expect(await getHead(testEnvironment.inDirectory(origin))).toBe(upstreamHead);
});

test('a commit dropped by a reset is not restored from upstream until it is pulled', async () => {
  const testEnvironment = createTestEnvironment();
  const { ann, ben, machines, origin } = await createTeam(testEnvironment);
  const initialHead = await getHead(ann);
  const pushed = await pushFromOtherClone(testEnvironment, origin, 'echo up > up.txt');
  await runShell(ann, 'git pull -q; hive sync');
  await runShell(ben, 'git fetch -q; hive sync');
  await runShell(ann, 'git reset -q --hard HEAD~; hive sync');
  await runHive(ben, ['sync']);
  await waitForConvergence(machines);
  expect(await getHead(ben)).toBe(initialHead);
  await runShell(ann, 'git pull -q');
  await waitForConvergence(machines);
  expect(await getHead(ben)).toBe(pushed);
});

test('with --push, dropping a pushed commit stops pushes, and hive squash skips commits that a peer pushed', async () => {
  const testEnvironment = createTestEnvironment();
  const { ann, ben, origin } = await createTeam(testEnvironment, { flags: PUSH_FLAGS });
  await runShell(ben, 'echo ben >> b.txt; hive sync');
  await runHive(ann, ['sync']);
  expect(
    (await ben.sh('hive sync > /dev/null; git update-ref refs/remotes/origin/main HEAD~; hive squash -m All'))
      .stderr,
  ).toContain('nothing to squash');

  const retainedHead = await getHead(ann);
  await runShell(ann, 'echo oops > oops.txt; hive sync; git reset -q --hard HEAD~; hive sync');
  await waitForStatus(ann, { head: retainedHead, problems: [expect.stringContaining('force-with-lease')] });
  await runShell(ann, 'git push -q --force-with-lease; hive sync');
  await waitForStatus(ann, { head: retainedHead, problems: [] });
  expect(await getHead(testEnvironment.inDirectory(origin))).toBe(retainedHead);
});
