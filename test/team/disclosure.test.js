import { expect, test } from 'vitest';
import { computeVersion } from '../../src/core/version.ts';
import { createTestEnvironment, waitUntil, writeFiles } from '../support/environment.js';
import { getGitOutput } from '../support/git-history.js';
import { PRIVATE_KEY, createTeamWithCapture } from './support/team-with-capture.js';
import {
  createTeam,
  getHead,
  LONG_DEBOUNCE_FLAGS,
  mountAs,
  runHive,
  runShell,
  startHosting,
  waitForConvergence,
  waitForFile,
  waitForStatus,
} from './support/team.js';

const KEY_BODY = PRIVATE_KEY.split('\n')[1];
// Concatenated, so that this file holds no token.
const TOKEN = ['ghp', 'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx'].join('_');

/** Returns once ben's traffic up to this point has been captured. */
async function flushTraffic({ ann, ben }) {
  await runShell(ben, 'echo done > done.txt; hive sync');
  await waitForFile(ann, 'done.txt', 'done\n');
}

test('a secret in a note, an intent or a commit message is not sent', async () => {
  const { ben, getCapturedData } = await createTeamWithCapture();
  await runShell(ben, 'echo more >> a.txt');
  for (const args of [
    ['note', `use ${TOKEN}`],
    ['claim', 'b.txt', '--intent', `use ${TOKEN}`],
    ['commit', '-m', `use ${TOKEN}`],
  ]) {
    const { code, stderr } = await ben.hive(args, { as: 'dev' });
    expect([args[0], code, stderr]).toEqual([args[0], 1, expect.stringContaining('holds a secret')]);
    expect(stderr).not.toContain(TOKEN);
  }
  await runShell(ben, `hive sync; git commit -q --allow-empty -m 'use ${TOKEN}'`);
  expect((await ben.hive(['sync'])).stderr).toMatch(/message.*secret/);
  expect(await getCapturedData()).not.toContain(TOKEN);
});

test("`hive purge --event` erases a note from every machine's ledger", async () => {
  const { ann, ben, machines } = await createTeam(createTestEnvironment());
  await runHive(ben, ['note', 'the door code is marmalade']);
  const findNote = async () =>
    JSON.parse((await runHive(ann, ['log', '--json'])).stdout).find(({ text }) => text.includes('marmalade'));
  const { id } = await waitUntil(findNote);
  await runHive(ann, ['purge', '--event', id]);
  for (const machine of machines)
    await waitUntil(async () => {
      const { stdout } = await runShell(machine, 'hive log --json; hive status --json');
      expect(stdout).not.toContain('marmalade');
    });
});

test('a name that was just added to the global ignore file is not sent', async () => {
  const team = await createTeamWithCapture();
  await flushTraffic(team);
  await runShell(
    team.ben,
    'mkdir -p ~/.config/git; echo HUSH.txt >> ~/.config/git/ignore; echo HUSH > HUSH.txt; hive sync',
  );
  expect(await getGitOutput(team.ben, 'ls-files')).not.toContain('HUSH');
  expect(await team.getCapturedData()).not.toContain('HUSH');
});

test('a temporary file with lines of a secret file, and a moved ignored directory, are not sent', async () => {
  const team = await createTeamWithCapture({ files: { '.gitignore': 'private/\n' } });
  const { ben } = team;
  await runShell(
    ben,
    'printf "A=1\\nPASSWORD=HUSH-word\\n" > .env; mkdir private; echo HUSH > private/plan.txt',
  );
  await runShell(ben, "grep -v '^A' .env > tmp; hive sync; mv tmp .env; mv private private-old");
  await runShell(ben, 'hive sync; echo HUSH >> private-old/plan.txt; echo HUSH > private-old/next.txt');
  await flushTraffic(team);
  expect(await team.getCapturedData()).not.toMatch(/HUSH|plan\.txt/);

  await runShell(ben, 'hive commit private-old');
  await waitForFile(team.ann, 'private-old/plan.txt', 'HUSH\nHUSH\n');
});

test("a withheld version's hash is not sent, and its content is not stored", async () => {
  const team = await createTeamWithCapture({ files: { 'a.txt': 'a\n' } });
  const { ben, testEnvironment } = team;
  const [, hash] = /([0-9a-f]{16})/.exec(
    computeVersion({ mode: '100644', bytes: Buffer.from(`a\n${PRIVATE_KEY}`) }),
  );
  await runShell(ben, 'cat ~/key >> a.txt; hive sync; echo clean > a.txt');
  await flushTraffic(team);
  expect(await team.getCapturedData()).not.toContain(hash);
  const { stdout } = await testEnvironment.sh(`grep -rlF -e '${KEY_BODY}' ${ben.repo}/.git`);
  expect(stdout).toBe('');
});

test('the file names of a held-back commit are not sent while another of its paths is claimed', async () => {
  const team = await createTeamWithCapture();
  await runHive(team.ann, ['claim', 'a.txt']);
  await waitForStatus(team.ben, { claims: [{ path: 'a.txt' }] });
  await runShell(
    team.testEnvironment.inDirectory(team.ben.repo),
    `export GIT_INDEX_FILE=~/index; git read-tree HEAD
    git update-index --add --cacheinfo 100644,$(echo ben | git hash-object -w --stdin),a.txt
    git update-index --add --cacheinfo 100644,$(echo A=1 | git hash-object -w --stdin),.env.HUSH
    git branch topic $(git commit-tree $(git write-tree) -p HEAD -m Topic)`,
  );
  await runShell(team.ben, 'git merge -q topic');
  await waitForStatus(team.ben, { syncDetail: expect.stringContaining('.env.HUSH') });
  await runHive(team.ben, ['note', 'last words']);
  await waitUntil(async () => expect(await team.getCapturedData()).toContain('last words'));
  expect(await team.getCapturedData()).not.toContain('HUSH');
});

test('a save on top of a held-back secret is not committed for the team once that commit is reset', async () => {
  const { ben, getCapturedData } = await createTeamWithCapture({ flags: LONG_DEBOUNCE_FLAGS });
  await runShell(ben, 'cat ~/key >> a.txt; git commit -qam Key');
  expect((await ben.hive(['sync'])).code).toBe(1);
  await runShell(ben, 'echo more >> a.txt; hive diff; git reset -q --soft HEAD~; hive sync');
  expect((await ben.getStatus()).withheld).toMatchObject([{ path: 'a.txt' }]);
  expect(await getCapturedData()).not.toContain(KEY_BODY);
});

test('saves made alone on top of a secret commit cannot be read by a later member', async () => {
  const testEnvironment = createTestEnvironment();
  await writeFiles(testEnvironment.home, { key: PRIVATE_KEY });
  const origin = await testEnvironment.createRepo();
  const [ann, ben] = await Promise.all(
    ['ann', 'ben'].map(async (name) =>
      mountAs(testEnvironment, name, await testEnvironment.cloneRepo(origin)),
    ),
  );
  await runShell(ann, 'cp ~/key README.md; git commit -qam Key');
  await runShell(ann, 'for n in 1 2; do echo $n >> README.md; hive sync; done');
  expect(await getGitOutput(ann, 'status', '-s')).toBe('');
  const saves = JSON.parse((await runHive(ann, ['log', '--json'])).stdout).filter(
    ({ kind }) => kind === 'save',
  );
  await runShell(ann, 'git reset -q --hard origin/main');
  await runHive(ben, ['join', await startHosting(ann)]);
  const { stdout } = await ben.sh(saves.map(({ id }) => `hive diff ${id}`).join('; '));
  expect(saves).toHaveLength(2);
  expect(stdout).not.toContain(KEY_BODY);
  expect(
    (await ben.sh(`grep -rlF -e '${KEY_BODY}' ${ben.repo}/.git ${ann.repo}/.git/hive/host`)).stdout,
  ).toBe('');
});

test('a purge does not send the name of a file that only a held-back commit had', async () => {
  const team = await createTeamWithCapture();
  await runShell(
    team.ben,
    'echo x > HUSH.p12; git add .; git commit -qm Key; hive sync || git reset -q HEAD~',
  );
  await runShell(team.ben, 'hive purge HUSH.p12');
  await flushTraffic(team);
  expect(await team.getCapturedData()).not.toContain('HUSH');
});

test('`hive host` refuses unpushed history that holds a secret', async () => {
  const testEnvironment = createTestEnvironment();
  await writeFiles(testEnvironment.home, { key: PRIVATE_KEY });
  const repo = await testEnvironment.cloneRepo(await testEnvironment.createRepo());
  await runShell(testEnvironment.inDirectory(repo), 'cp ~/key notes.txt; git add .; git commit -qm Notes');
  const ann = await mountAs(testEnvironment, 'ann', repo);
  expect(await ann.hive(['host', '--listen', '127.0.0.1:0'])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/notes\.txt.*secret/),
  });
  await runShell(ann, 'git reset -q --hard HEAD~');
  expect(await startHosting(ann)).toMatch(/^hive1_/);
});

test('--push does not publish a secret that a peer approved only for the team', async () => {
  const flags = { ben: ['--quiet-ms', '100', '--push'] };
  const { ann, ben, machines, origin } = await createTeamWithCapture({ flags });
  const initialHead = await getHead(ann);
  await runShell(ann, 'cp ~/key signing.txt; hive commit signing.txt; hive sync');
  await waitForFile(ben, 'signing.txt', PRIVATE_KEY);
  await ben.hive(['sync']);
  await waitForStatus(ben, { problems: [expect.stringContaining('signing.txt')] });
  expect(await getGitOutput(ben, '-C', origin, 'rev-parse', 'HEAD')).toBe(initialHead);

  await runShell(ben, 'git add -A; hive commit signing.txt; hive sync');
  await waitForConvergence(machines);
  await waitUntil(async () =>
    expect(await getGitOutput(ben, '-C', origin, 'rev-parse', 'HEAD')).toBe(await getHead(ann)),
  );
});
