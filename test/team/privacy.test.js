import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { connectByInvite } from '../../src/link/connect.ts';
import { getGitOutput } from '../support/git-history.js';
import { createTestEnvironment, expectSuccess, waitUntil, writeFiles } from '../support/environment.js';
import { createFakePeer, buildSave } from './support/peer.js';
import { PRIVATE_KEY, createTeamWithCapture } from './support/team-with-capture.js';
import {
  rejoinThroughRelay,
  getHead,
  runHive,
  createTeam,
  runShell,
  waitForFile,
  waitForConvergence,
  waitForStatus,
} from './support/team.js';

const KEY_BODY = PRIVATE_KEY.split('\n')[1];

test('neither the name nor the content of a local or withheld file is sent', async () => {
  const { ann, ben, getCapturedData } = await createTeamWithCapture({
    files: { '.gitignore': 'out/\n', 'a.txt': 'a\n', 'b.txt': 'b\n' },
    prepare: (repo, name) => name === 'ben' && runShell(repo, 'echo HUSH-baseline > HUSH-draft.txt'),
  });
  await runShell(
    ben,
    `mkdir -p out node_modules/HUSH-package
    echo HUSH-ignored > out/HUSH-built.js
    echo HUSH-dependency > node_modules/HUSH-package/index.js
    echo HUSH-log > HUSH-server.log
    echo HUSH-swap > .HUSH-notes.swp
    echo HUSH-variable > .env.HUSH; mv .env.HUSH HUSH-renamed.txt
    cp ~/key HUSH-signing.txt
    cat ~/key >> b.txt
    yes HUSH-large | head -c 11000000 > HUSH-large.txt
    git init -q HUSH-nested; echo HUSH-inner > HUSH-nested/file
    echo HUSH-outside > ${ben.repo}/.env.HUSH-outside`,
  );
  await waitUntil(async () => expect((await ben.getStatus()).withheld).toHaveLength(5));
  await runShell(
    ben,
    'cat ~/key >> HUSH-signing.txt; chmod +x HUSH-signing.txt; mv HUSH-signing.txt HUSH-moved.txt',
  );
  await runShell(ben, 'rm HUSH-renamed.txt HUSH-large.txt; echo shared-words > shared.txt');
  await runHive(ben, ['sync']);
  await waitForFile(ann, 'shared.txt', 'shared-words\n');
  await runHive(ben, ['unmount']);
  const captured = await getCapturedData();
  expect(captured).toContain('shared-words');
  expect(captured.match(/.{0,60}HUSH[\w.-]*/gs) ?? []).toEqual([]);
  expect(captured).not.toContain(KEY_BODY);
});

test('a directory that becomes a symlink does not share the content of its target', async () => {
  const { ann, ben, testEnvironment, getCapturedData } = await createTeamWithCapture({
    files: { 'conf/db.yml': 'public\n' },
  });
  await writeFiles(testEnvironment.home, { 'conf/db.yml': 'HUSH\n' });
  await runShell(testEnvironment.inDirectory(ben.repo), 'rm -r conf; ln -s ~/conf conf');
  await waitUntil(async () =>
    expect(await getGitOutput(ann, 'ls-tree', 'HEAD')).toMatch(/^120000 .*\tconf$/),
  );
  expect(await getCapturedData()).not.toContain('HUSH');
});

test('a manual commit that contains a secret is not sent, even below a later one that removes it', async () => {
  const { ann, ben, machines, getCapturedData } = await createTeamWithCapture();
  const initialHead = await getHead(ann);
  await runShell(
    ben,
    'cp ~/key signing.txt; git add signing.txt; git commit -qm "Add a key"; echo >> signing.txt',
  );
  expect(await ben.hive(['sync'])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/signing.txt.*secret/),
  });
  await runShell(ben, 'rm signing.txt; echo more >> a.txt');
  await waitUntil(async () => expect(await getGitOutput(ben, 'status', '-s')).toBe(''));
  expect((await ben.hive(['sync'])).code).toBe(1);
  expect(await getHead(ann)).toBe(initialHead);
  expect(await getCapturedData()).not.toContain(KEY_BODY);

  await runShell(ben, `git reset -q --soft ${initialHead}; git commit -qm 'Without the key'`);
  await runHive(ben, ['sync']);
  await waitForConvergence(machines);
  expect(await ann.read('a.txt')).toMatch(/more\n$/);
  expect(await getCapturedData()).not.toContain(KEY_BODY);
});

test('the delete of a file that only a blocked commit has is committed, and its name is never sent', async () => {
  const { ben, getCapturedData } = await createTeamWithCapture();
  await runShell(ben, 'cp ~/key HUSH.txt; git add .; git commit -qm Key; hive sync || rm HUSH.txt');
  await waitUntil(async () => expect(await getGitOutput(ben, 'status', '-s')).toBe(''));
  await runShell(ben, 'git reset -q --soft origin/main; hive sync');
  expect(await getCapturedData()).not.toContain('HUSH');
});

test('an edit to a file just marked assume-unchanged or skip-worktree is not sent', async () => {
  const { ben, testEnvironment, getCapturedData } = await createTeamWithCapture({
    files: { 'a.txt': 'a\n', 'b.txt': 'b\n' },
  });
  await runShell(testEnvironment.inDirectory(ben.repo), 'git update-index --assume-unchanged b.txt');
  await runShell(
    ben,
    'echo HUSH >> b.txt; git update-index --skip-worktree a.txt; echo HUSH >> a.txt; hive sync',
  );
  await waitForStatus(ben, { withheld: [{ path: 'b.txt' }, { path: 'a.txt' }] });
  expect(await getCapturedData()).not.toContain('HUSH');
});

test('approving a file in one commit does not approve its next secret', async () => {
  const { ben, machines, testEnvironment, getCapturedData } = await createTeamWithCapture();
  const other = generateKeyPairSync('ed25519').privateKey.export({ format: 'pem', type: 'pkcs8' });
  await writeFiles(testEnvironment.home, { other });
  await runShell(ben, 'cp ~/other signing.txt; git add signing.txt; git commit -qm "Add a test key"');
  expect((await ben.hive(['sync'])).code).toBe(1);
  await runShell(ben, 'hive commit signing.txt');
  await waitForConvergence(machines);
  await runShell(ben, 'cp ~/key signing.txt; git commit -qam "Add the real key"');
  expect((await ben.hive(['sync'])).stderr).toMatch(/signing.txt.*secret/);
  expect(await getCapturedData()).not.toContain(KEY_BODY);
});

test('a stale save of a secret file does not send its path to the host', async () => {
  const { ben, getCapturedData } = await createTeamWithCapture();
  const as = (actor, script) => ben.sh(script, { as: actor });
  await as('x', 'echo HUSH-one > .env.HUSH');
  await as('y', 'cat .env.HUSH');
  await as('x', 'echo HUSH-two > .env.HUSH');
  expect((await as('y', 'echo HUSH-late > late.tmp; mv late.tmp .env.HUSH')).stderr).toMatch(/Stale/);
  await waitForStatus(ben, { conflicts: [{ path: '.env.HUSH' }] });
  await runShell(ben, 'hive note done');
  await waitUntil(async () => expect(await getCapturedData()).toContain('done'));
  expect(await getCapturedData()).not.toContain('HUSH');
});

test('a save queued behind a blocked commit is withheld once the commit is reset', async () => {
  const { ben, getCapturedData } = await createTeamWithCapture({ flags: ['--no-commit'] });
  await runShell(ben, 'cat ~/key >> a.txt; git commit -qam "Add a key"');
  expect((await ben.hive(['sync'])).code).toBe(1);
  await runShell(ben, 'echo more >> a.txt');
  await waitForStatus(ben, { uncommitted: [{ path: 'a.txt' }] });
  await runShell(ben, 'git reset -q HEAD~; hive sync');
  expect(await getCapturedData()).not.toContain(KEY_BODY);
  await waitForStatus(ben, { withheld: [{ path: 'a.txt' }] });
});

test('the path of a secret file in a blocked commit is not sent when it is edited', async () => {
  const { ben, getCapturedData } = await createTeamWithCapture();
  await runShell(ben, 'echo one > .env.HUSH; git add .env.HUSH; git commit -qm Settings');
  expect((await ben.hive(['sync'])).code).toBe(1);
  await runShell(ben, 'echo two >> .env.HUSH; hive note done');
  await waitForStatus(ben, { withheld: [{ path: '.env.HUSH' }] });
  await waitUntil(async () => expect(await getCapturedData()).toContain('done'));
  expect(await getCapturedData()).not.toContain('HUSH');
});

test.each([
  ["an amend of a peer's commit", 'git commit -q --amend --no-edit'],
  ['a new branch', 'git switch -q --detach; git commit -qm Key; git switch -qc topic'],
])('a secret in %s is not sent', async (_, commit) => {
  const { ann, ben, machines, getCapturedData } = await createTeamWithCapture();
  await runShell(ann, 'echo ann >> a.txt');
  await waitForConvergence(machines);
  await runShell(ben, `cp ~/key signing.txt; git add signing.txt; ${commit}`);
  expect((await ben.hive(['sync'])).stderr).toMatch(/signing.txt.*secret/);
  await runShell(ann, 'git switch -qc topic; hive sync');
  expect(await getCapturedData()).not.toContain(KEY_BODY);
});

test("a peer's edit to .gitignore exposes nothing that was ignored locally", async () => {
  const { testEnvironment, ann, ben, getCapturedData } = await createTeamWithCapture({
    files: { '.gitignore': 'out/\n*.mine\n' },
  });
  await runShell(ben, 'mkdir out; echo HUSH > out/HUSH-one; echo HUSH > HUSH.mine');
  await runShell(ann, 'echo "# nothing" > .gitignore');
  await waitForFile(ben, '.gitignore', '# nothing\n');
  await runShell(ben, 'echo HUSH >> out/HUSH-one; echo HUSH > out/HUSH-two; echo HUSH >> HUSH.mine');
  await runHive(ben, ['unmount']);
  await testEnvironment.mountRepo(ben.repo, ben.flags, { dir: ben.dir });
  await runShell(ben, 'echo HUSH >> HUSH.mine; echo done > done.txt');
  await runHive(ben, ['sync']);
  await waitForFile(ann, 'done.txt', 'done\n');
  expect(await getCapturedData()).not.toContain('HUSH');
});

test("`git add -A` after a peer's .gitignore edit exposes nothing until the directory is approved", async () => {
  const { ann, ben, getCapturedData } = await createTeamWithCapture({ files: { '.gitignore': 'out/\n' } });
  await runShell(ben, 'mkdir out; echo HUSH | tee out/one out/two');
  await runShell(ann, 'echo "# nothing" > .gitignore; hive sync');
  await runShell(ben, 'hive sync; git add -A; git commit -qm All');
  expect((await ben.hive(['sync'])).stderr).toContain('out/one was ignored here');
  expect(await getCapturedData()).not.toContain('HUSH');
  expect((await runShell(ben, 'hive commit out; hive sync')).stdout).toContain('Allowed out to leave');
  await runShell(ben, 'echo more >> out/one; git commit -qam More; hive sync');
  await waitForFile(ann, 'out/one', 'HUSH\nmore\n');
  await runShell(ben, 'echo PASSWORD=open-sesame > .env; cp .env out/one; git commit -qam Copy');
  expect((await ben.hive(['sync'])).stderr).toContain('out/one is a copy of .env');
});

test("a path that a peer's .gitignore left ignored can still be un-ignored locally", async () => {
  const { ann, ben } = await createTeamWithCapture({ files: { '.gitignore': 'out/\n' } });
  await runShell(ben, 'mkdir out; echo one > out/file');
  await runShell(ann, 'echo "*.bin" >> .gitignore; hive sync');
  await runHive(ben, ['sync']);
  await runShell(ben, 'echo "*.bin" > .gitignore; echo two > out/file');
  await waitForFile(ann, 'out/file', 'two\n');
});

test("a peer's path through a symlink or onto a local path changes nothing", async () => {
  const testEnvironment = createTestEnvironment();
  const { ann, invite } = await createTeam(testEnvironment, { size: 1, files: { '.gitignore': 'out/\n' } });
  const outside = testEnvironment.allocatePath('outside');
  await runShell(
    ann,
    `mkdir ${outside} out; ln -s ${outside} link; echo mine | tee out/file .env; git init -q nested`,
  );
  await runHive(ann, ['sync']);
  const peer = createFakePeer('peer', connectByInvite(invite));
  const { seq } = await peer.waitForMessage('snapshot');
  const paths = ['link/file', 'out/file', 'out/new', '.env', 'nested/file', 'node_modules/x.js', 'late/file'];
  const saves = [buildSave('late', outside, '120000'), ...paths.map((path) => buildSave(path, 'theirs\n'))];
  peer.send('save', { id: 1, baseSequence: seq, saves: [...saves, buildSave('last.txt', 'last\n')] });
  await waitForFile(ann, 'last.txt', 'last\n');
  peer.send('leave');
  await waitForStatus(ann, { sync: 'synced', uncommitted: [] });
  const found = await ann.sh(`grep -rl theirs ${outside} out nested node_modules .env`);
  expect(found.stdout).toBe('');
  expect(await ann.read('.env')).toBe('mine\n');
  expect((await expectSuccess(ann.git('log', '-p'))).stdout).not.toContain('+mine');
  expect((await ann.getStatus()).conflicts.map(({ path }) => path)).toContain('.env');
});

test.each([
  ['the shared branch', 'true'],
  ['a new branch', 'git switch -qc topic'],
])(
  'a reset of a blocked commit on %s logs an undo id for the actor whose commit it dropped',
  async (_, prepare) => {
    const { ben, getCapturedData } = await createTeamWithCapture();
    await runShell(ben, `${prepare}; cat ~/key > a.txt; git commit -qam Notes`);
    await runShell(ben, 'echo work > work.txt; hive commit', 'bob');
    await runShell(ben, 'git reset -q --hard origin/main; hive sync');
    const [, id] = /bob .*work.txt. .hive undo (\w+)/.exec((await runHive(ben, ['log'])).stdout);
    expect((await runShell(ben, `hive undo ${id} > /dev/null; cat work.txt`)).stdout).toBe('work\n');
    await runHive(ben, ['sync']);
    expect(await getCapturedData()).not.toContain(KEY_BODY);
  },
);

test('the path of a secret file committed manually while offline is not sent on reconnection', async () => {
  const { ann, ben, invite } = await createTeam(createTestEnvironment());
  const relay = await rejoinThroughRelay(ben, invite);
  relay.partition();
  await waitForStatus(ben, { sync: 'offline' });
  await runShell(ben, 'echo A=1 > .env; git add -f .env; git commit -qm Env; hive commit; echo B=2 >> .env');
  await waitForStatus(ben, { withheld: [{ path: '.env' }] });
  relay.heal();
  await waitForStatus(ben, { syncDetail: expect.stringContaining('.env') });
  await runShell(ben, 'hive note back');
  await waitUntil(async () => expect((await runHive(ann, ['log'])).stdout).toContain('back'));
  expect((await runHive(ann, ['log'])).stdout).not.toContain('.env');
});

test.each([
  ['git add -A', 'echo A=1 > .env; git add -A'],
  ['a soft reset', 'echo A=1 > .env; git add -A; git commit -qm Env; git reset -q --soft HEAD~'],
])('a secret file that is only staged, by %s, stays withheld', async (_, stage) => {
  const { ben, getCapturedData } = await createTeamWithCapture();
  await runShell(ben, `${stage}; hive sync; echo HUSH=2 >> .env; hive sync`);
  expect((await ben.getStatus()).withheld).toMatchObject([{ path: '.env' }]);
  expect(await getCapturedData()).not.toMatch(/HUSH|\.env/);
});

test('an edit to a secret file that came from upstream is shared once the host has that commit', async () => {
  const testEnvironment = createTestEnvironment();
  const { ann, ben, invite, origin } = await createTeam(testEnvironment);
  const relay = await rejoinThroughRelay(ben, invite);
  relay.partition();
  await waitForStatus(ben, { sync: 'offline' });
  const other = testEnvironment.inDirectory(await testEnvironment.cloneRepo(origin));
  await runShell(other, 'echo A=1 > .env; git add .env; git commit -qm Env; git push -q');
  await runShell(ben, 'git pull -q; hive commit; echo B=2 >> .env');
  relay.heal();
  await waitForFile(ann, '.env', 'A=1\nB=2\n');
});

test("a manual commit is still blocked after Hive merges it with a peer's", async () => {
  const { ann, ben, getCapturedData } = await createTeamWithCapture();
  await runShell(ben, 'cat ~/key > notes.txt; git add notes.txt; git commit -qm Notes');
  await runShell(ann, 'echo more >> a.txt; hive sync');
  await waitUntil(async () =>
    expect(await getGitOutput(ben, 'log', '-1', '--format=%s')).toContain('Merge work'),
  );
  expect((await ben.hive(['sync'])).stderr).toContain('stays on this machine');
  expect(await getCapturedData()).not.toContain(KEY_BODY);
});

test('a blocked commit is not sent from a branch that tracks the local one', async () => {
  const { ann, ben, getCapturedData } = await createTeamWithCapture();
  await runShell(ben, 'cat ~/key > notes.txt; git add notes.txt; git commit -qm Notes');
  await runShell(ben, 'git switch -qc topic --track main; echo more >> a.txt; git commit -qam More');
  expect((await ben.hive(['sync'])).stderr).toContain('stays on this machine');
  await runShell(ann, 'git switch -qc topic; hive sync');
  expect(await getCapturedData()).not.toContain(KEY_BODY);
});

test('a secret that was committed before joining is not sent on a branch that is new to the host', async () => {
  const prepare = (repo, name) =>
    name === 'ben' &&
    runShell(repo, 'git switch -qc topic; cat ~/key > notes.txt; git add .; git commit -qm Notes');
  const { ann, ben, getCapturedData } = await createTeamWithCapture({ prepare });
  expect((await ben.hive(['sync'])).stderr).toContain('stays on this machine');
  await runShell(ben, 'echo work > work.txt');
  await waitUntil(async () => expect(await getGitOutput(ben, 'show', 'HEAD:work.txt')).toBe('work'));
  await runShell(ann, 'git switch -qc topic; hive sync');
  expect(await getCapturedData()).not.toContain(KEY_BODY);
});
