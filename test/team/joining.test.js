import { expect, test } from 'vitest';
import { getGitOutput } from '../support/git-history.js';
import { createTestEnvironment } from '../support/environment.js';
import { startCaptureProxy } from './support/capture-proxy.js';
import {
  getHead,
  runHive,
  LONG_DEBOUNCE_FLAGS,
  startHosting,
  LINES,
  createTeam,
  mountAs,
  remount,
  startServer,
  runShell,
  waitForFile,
  waitForConvergence,
  waitForStatus,
} from './support/team.js';

const CREATE_COMMITS_SCRIPT = `for n in $(seq 300); do
  printf 'commit refs/heads/main\\ncommitter T <t@example.com> 1 +0000\\ndata 1\\nx\\n'
  if [ $n = 1 ]; then echo from HEAD^0; fi
  printf 'M 644 inline many/%s\\ndata 2\\nx\\n' $n
done | git fast-import --quiet; git reset -q --hard`;

test('a joining machine that is far behind, or has no commits, catches up with no shared remote', async () => {
  const testEnvironment = createTestEnvironment();
  const repo = await testEnvironment.createRepo({ files: { 'a.txt': LINES } });
  const outdatedClone = await testEnvironment.cloneRepo(repo);
  await runShell(
    testEnvironment.inDirectory(outdatedClone),
    'git remote remove origin; echo old > old.txt; git add .; git commit -qm Old',
  );
  await runShell(testEnvironment.inDirectory(repo), CREATE_COMMITS_SCRIPT);
  const ann = await mountAs(testEnvironment, 'ann', repo, LONG_DEBOUNCE_FLAGS);
  const invite = await startHosting(ann);
  await runShell(ann, 'echo uncommitted >> a.txt');
  const ben = await mountAs(testEnvironment, 'ben', outdatedClone);
  const cat = await mountAs(
    testEnvironment,
    'cat',
    await testEnvironment.createRepo({ files: {}, commit: false }),
  );
  for (const joiner of [cat, ben]) {
    await runHive(joiner, ['join', invite]);
    expect(await joiner.read('many/300')).toBe('x\n');
    expect(await joiner.read('a.txt')).toBe(`${LINES}uncommitted\n`);
  }
  await runHive(ann, ['sync']);
  await waitForConvergence([ann, ben, cat]);
  expect(await cat.read('old.txt')).toBe('old\n');
});

test('hive serve relays commits that predate the server', async () => {
  const testEnvironment = createTestEnvironment();
  const repo = await testEnvironment.createRepo();
  const outdatedClone = await testEnvironment.cloneRepo(repo);
  await runShell(testEnvironment.inDirectory(outdatedClone), 'git remote remove origin');
  await runShell(testEnvironment.inDirectory(repo), CREATE_COMMITS_SCRIPT);
  const [ann, ben] = await Promise.all([
    mountAs(testEnvironment, 'ann', repo),
    mountAs(testEnvironment, 'ben', outdatedClone),
  ]);
  const { invite } = await startServer(testEnvironment);
  await runHive(ann, ['join', invite]);
  await runHive(ann, ['unmount']);
  expect((await ben.hive(['join', invite])).stderr).toContain('No connected machine');
  await remount(testEnvironment, ann);
  await waitForStatus(ann, { sync: 'synced', team: { role: 'member' } });
  await runHive(ben, ['join', invite]);
  await runShell(ben, 'echo ben >> many/300');
  await waitForConvergence([ann, ben]);
  expect(await ann.read('many/300')).toBe('x\nben\n');
});

test('an invalid join is refused with its reason, changes nothing and leaves the host serving', async () => {
  const testEnvironment = createTestEnvironment();
  const { ann, origin, invite: revokedInvite } = await createTeam(testEnvironment, { size: 1 });
  const repo = await testEnvironment.cloneRepo(origin);
  await runShell(testEnvironment.inDirectory(repo), 'echo draft >> a.txt');
  const [ben, unrelated] = await Promise.all([
    mountAs(testEnvironment, 'ben', repo),
    mountAs(testEnvironment, 'cat', await testEnvironment.createRepo()),
  ]);
  await runShell(ann, 'echo ann >> a.txt; hive sync');
  const invite = (await runHive(ann, ['invite', '--rotate'])).stdout.trim();
  const before = await Promise.all([ann, ben, unrelated].map(getHead));
  const expectRefusal = async (machine, text, reason) => {
    expect(await machine.hive(['join', text])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(reason),
    });
    await waitForStatus(machine, { team: { role: 'alone' }, sync: 'synced', machines: [{ local: true }] });
  };
  await expectRefusal(ben, invite.slice(0, -5), /cut short/);
  await expectRefusal(ben, revokedInvite, /rotated/);
  await expectRefusal(unrelated, invite, /no history/);
  await runHive(ann, ['note', '--kind', 'decision', 'Use tabs']);
  await runHive(ben, ['note', '--kind', 'decision', 'Use spaces']);
  await expectRefusal(ben, invite, /overwrite.*a\.txt/);
  expect((await runHive(ben, ['log'])).stdout).not.toMatch(/tabs|a\.txt/);
  expect((await runHive(ann, ['log'])).stdout).not.toContain('spaces');
  const proxy = await startCaptureProxy(invite, (text) =>
    text.replace(/(hive-protocol: )\d+/, (_, name) => `${name}99`),
  );
  await runShell(ben, `git config hive.serverUrl ${proxy.address}`);
  await expectRefusal(ben, invite, /protocol 99.*Upgrade Hive on this machine/);
  expect(await Promise.all([ann, ben, unrelated].map(getHead))).toEqual(before);
  expect(await ben.read('a.txt')).toBe(`${LINES}draft\n`);
  expect((await ann.getStatus()).machines).toHaveLength(1);

  await runShell(ben, 'git config --unset hive.serverUrl; git restore a.txt');
  await runHive(ben, ['join', ` ${invite.slice(0, 30)}\n${invite.slice(30)} `]);
  await waitForConvergence([ann, ben]);
});

test('a team survives remounts, invite rotation disconnects members, and hive leave preserves changes', async () => {
  const testEnvironment = createTestEnvironment();
  const { ann, ben, machines } = await createTeam(testEnvironment);
  for (const machine of machines) await runHive(machine, ['unmount']);
  for (const machine of machines) await remount(testEnvironment, machine);
  await runShell(ben, 'echo back > back.txt');
  await waitForFile(ann, 'back.txt', 'back\n');

  const invite = (await runHive(ann, ['invite', '--rotate'])).stdout;
  await waitForStatus(ben, { sync: 'offline', syncDetail: expect.stringContaining('rotated') });
  await runShell(ben, 'echo meanwhile >> back.txt');
  await runHive(ben, ['join', invite]);
  await waitForFile(ann, 'back.txt', 'back\nmeanwhile\n');

  await runShell(ben, 'hive claim a.txt; echo last >> a.txt; hive leave; echo alone > alone.txt; hive sync');
  await waitForStatus(ann, { claims: [], machines: [{ name: 'ann' }], sync: 'synced' });
  await waitForStatus(ben, { team: { role: 'alone' }, machines: [{ name: 'ben' }] });
  expect(await getGitOutput(ann, 'show', 'HEAD:a.txt')).toBe(`${LINES}last`);
  expect((await ann.sh('test -e alone.txt')).code).toBe(1);
});
