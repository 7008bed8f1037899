import { describe, expect, test } from 'vitest';
import { getGitOutput } from '../support/git-history.js';
import { createTeamWithCapture } from './support/team-with-capture.js';
import {
  getHead,
  remount,
  runShell,
  waitForConvergence,
  waitForFile,
  waitForStatus,
} from './support/team.js';

/** ben has a private file at `path`, and ann commits `sharedContent` there. */
async function createBlockedTeam(path, sharedContent = 'ann\\n') {
  const team = await createTeamWithCapture({
    prepare: (repo, name) => name === 'ben' && runShell(repo, 'echo settings.json >> .git/info/exclude'),
  });
  const initialHead = await getHead(team.ben);
  await runShell(team.ben, `echo HUSH > ${path}`);
  await runShell(team.ann, `printf '${sharedContent}' > ${path}; hive commit ${path}; hive sync`);
  await waitForStatus(team.ben, {
    sync: 'syncing',
    syncDetail: expect.stringMatching(`does not follow.*${path}`),
    head: initialHead,
  });
  return team;
}

test("a peer's empty .env does not make a private one tracked, so `git commit -a` cannot send it", async () => {
  const { ben, getCapturedData } = await createBlockedTeam('.env', '');
  expect(await getGitOutput(ben, 'ls-files', '.env')).toBe('');
  await runShell(ben, 'echo HUSH >> .env; echo more >> a.txt; git commit -qa --allow-empty -m All');
  expect(await ben.hive(['sync'])).toMatchObject({ code: 1, stderr: expect.stringContaining('.env') });
  expect(await ben.read('.env')).toBe('HUSH\nHUSH\n');
  expect(await getCapturedData()).not.toContain('HUSH');
});

test("a peer's commit that also removes the ignore rule leaves the file private, however often it is retried", async () => {
  const { ann, ben, getCapturedData } = await createTeamWithCapture({
    files: { '.gitignore': 'plan.txt\n' },
  });
  await runShell(ben, 'echo HUSH > plan.txt');
  await runShell(ann, ': > .gitignore; echo ann > plan.txt; git add -A; git commit -qm Plan; hive sync');
  for (let attempt = 0; attempt < 2; attempt++)
    expect((await ben.hive(['sync'])).stderr).toContain('would replace plan.txt');
  expect(await ben.read('plan.txt')).toBe('HUSH\n');
  expect(await getCapturedData()).not.toContain('HUSH');
});

describe.each(['settings.json', '.env'])("a private %s in the way of a peer's commit", (path) => {
  test('stays private across a remount, and work continues once it is moved away', async () => {
    const { ann, ben, machines, testEnvironment, getCapturedData } = await createBlockedTeam(path);
    expect((await ben.hive(['commit', path])).stderr).toContain(`hive resolve ${path} --theirs`);
    await runShell(ben, 'echo ben >> b.txt; hive unmount');
    await remount(testEnvironment, ben);
    await waitForStatus(ben, { syncDetail: expect.stringContaining(path) });
    await runShell(ben, `mv ${path} ~/private-copy`);
    await waitForConvergence(machines);
    expect((await runShell(ben, `cat ${path}`)).stdout).toBe('ann\n');
    expect(await ann.read('b.txt')).toMatch(/ben\n$/);

    await runShell(ben, `cp ~/private-copy ${path}; hive sync; git commit -qam Mine`);
    expect((await ben.hive(['sync'])).stderr).toMatch(`stays on this machine: ${path}`);
    await runShell(ben, 'git reset -q HEAD~; git stash -q; hive sync; git stash pop -q; hive sync');
    expect(await ben.read(path)).toBe('HUSH\n');
    expect(await getCapturedData()).not.toContain('HUSH');
  });

  test('is kept as a conflict by --theirs, and stays restricted until `hive commit PATH`', async () => {
    const { ann, ben, getCapturedData } = await createBlockedTeam(path);
    await runShell(ben, `hive resolve ${path} --theirs`);
    await waitForStatus(ben, { head: await getHead(ann), sync: 'synced', conflicts: [{ path }] });
    expect(await ben.read(path)).toBe('ann\n');
    expect((await runShell(ben, 'grep -rh HUSH .hive/conflicts')).stdout).toBe('HUSH\n');

    await runShell(ben, `echo ben >> ${path}; hive sync`);
    expect((await ben.getStatus()).withheld).toMatchObject([{ path }]);
    await runShell(ben, `hive commit ${path}; echo more >> ${path}`);
    await waitForFile(ann, path, 'ann\nben\nmore\n');
    expect(await getCapturedData()).not.toContain('HUSH');
  });

  test('is shared by --mine', async () => {
    const { ann, ben, machines } = await createBlockedTeam(path);
    await runShell(ben, `hive resolve ${path} --mine`);
    await waitForConvergence(machines);
    expect(await ann.read(path)).toBe('HUSH\n');
  });
});
