import { expect, test } from 'vitest';
import { getGitOutput } from '../support/git-history.js';
import { createTestEnvironment, waitUntil } from '../support/environment.js';
import {
  rejoinThroughRelay,
  getHead,
  runHive,
  LONG_DEBOUNCE_FLAGS,
  LINES,
  createTeam,
  LONG_TIMEOUT,
  runShell,
  waitForFile,
  waitForStatus,
} from './support/team.js';

test("a peer's uncommitted saves stay on their branch when the underlying repo switches branch", async () => {
  const testEnvironment = createTestEnvironment();
  const { ann, ben } = await createTeam(testEnvironment, { flags: LONG_DEBOUNCE_FLAGS });
  const initialHead = await getHead(ben);
  await runShell(ann, 'echo ann >> a.txt; echo new > new.txt');
  await waitForFile(ben, 'new.txt', 'new\n');
  await runShell(testEnvironment.inDirectory(ben.repo), 'git switch -qc side; hive sync');
  await waitUntil(async () => expect(await getGitOutput(ben, 'status', '-s')).toBe(''), LONG_TIMEOUT);
  expect(await getHead(ben)).toBe(initialHead);
  await runShell(ben, 'git switch -q main');
  await waitForFile(ben, 'a.txt', `${LINES}ann\n`);
});

test('hive undo does not apply a change that was made on another branch', async () => {
  const { ann } = await createTeam(createTestEnvironment(), { size: 1 });
  await runShell(ann, 'git switch -qc side; rm a.txt; hive sync; git switch -q main');
  await runShell(ann, 'rm a.txt; hive sync', 'other');
  expect((await ann.hive(['undo'], { as: 'dev' })).stderr).toContain('on the branch side');
  await runShell(ann, 'git switch -q side; git switch -qc next; hive undo');
  expect(await ann.read('a.txt')).toBe(LINES);
});

test('the path of a secret file in the first commit of a new branch is not sent when it is edited', async () => {
  const { ann, ben } = await createTeam(createTestEnvironment());
  await runShell(
    ben,
    'git switch -q --detach; echo A=1 > .env; git add -f .env; git commit -qm Env; git switch -qc env',
  );
  await waitForStatus(ben, { syncDetail: expect.stringContaining('.env') });
  await runShell(ben, 'echo B=2 >> .env');
  await waitForStatus(ben, { withheld: [{ path: '.env' }] });
  expect((await runHive(ann, ['log'])).stdout).not.toContain('.env');
});

test('files left by an interrupted git switch are not committed', async () => {
  const files = { 'a.txt': LINES, 'z.txt': LINES, '.gitattributes': 'z.txt filter=stop\n' };
  const { ann } = await createTeam(createTestEnvironment(), { size: 1, files });
  const initialHead = await getHead(ann);
  await runShell(
    ann,
    'git config filter.stop.smudge cat; git switch -qc side; echo side | tee a.txt > z.txt; hive sync; git switch -q main; hive sync',
  );
  const killFilterOption = `-c filter.stop.smudge='kill $PPID'`;
  await runShell(ann, `git ${killFilterOption} switch -q side || hive sync`);
  expect(await ann.read('a.txt')).toBe('side\n');
  expect(await ann.getStatus()).toMatchObject({ branch: 'main', head: initialHead, uncommitted: [] });
});

test('a file that is ignored on one branch is withheld on another that lacks the rule', async () => {
  const { ann } = await createTeam(createTestEnvironment(), { size: 1 });
  await runShell(ann, 'git branch old; echo local.yml > .gitignore; hive sync; echo pw > local.yml');
  await runShell(ann, 'git switch -q old; hive sync; echo more >> local.yml; hive sync');
  expect(await getGitOutput(ann, 'status', '-s')).toBe('?? local.yml');
  expect((await ann.getStatus()).withheld).toMatchObject([{ path: 'local.yml' }]);
  await runShell(ann, 'git switch -q main; hive sync');
  expect((await ann.getStatus()).withheld).toEqual([]);
  expect(await ann.read('local.yml')).toBe('pw\nmore\n');
});

test('the host retains a branch while any machine has it, and then its name can be reused', async () => {
  const { ann, ben, cat } = await createTeam(createTestEnvironment(), { size: 3 });
  const initialHead = await getHead(ann);
  await runShell(ann, 'git switch -qc fix; echo old > old.txt; hive sync');
  await runShell(ben, 'git switch -qc fix; hive sync; git switch -q main; hive sync');
  await runShell(ann, 'git switch -q main; git branch -qD fix; hive sync');
  await runShell(cat, 'git switch -qc fix; hive sync');
  expect(await cat.read('old.txt')).toBe('old\n');

  await runShell(cat, 'git switch -q main; git branch -qD fix; hive sync');
  await runShell(ben, 'git branch -qD fix; hive sync');
  await runShell(ann, 'git switch -qc fix; hive sync');
  expect(await getHead(ann)).toBe(initialHead);
  await runShell(ann, 'echo new > new.txt; hive sync');
  await runShell(ben, 'git switch -qc fix; hive sync');
  expect(await getGitOutput(ben, 'ls-files')).toBe('a.txt\nb.txt\nnew.txt');
});

test('a branch that is deleted and recreated while the host is offline does not inherit the old commits', async () => {
  const { ann, ben, invite } = await createTeam(createTestEnvironment());
  const relay = await rejoinThroughRelay(ben, invite);
  await runShell(ben, 'git switch -qc fix; echo old > old.txt; hive sync; git switch -q main; hive sync');
  relay.partition();
  await waitForStatus(ben, { sync: 'offline' });
  await runShell(ben, 'git branch -qD fix; hive commit; git switch -qc fix');
  relay.heal();
  await waitForStatus(ben, { sync: 'synced', branch: 'fix' });
  expect(await getHead(ben)).toBe(await getHead(ann));
});
