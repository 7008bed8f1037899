import { expect, test } from 'vitest';
import { getGitOutput, listHiveCommits } from '../support/git-history.js';
import { createTestEnvironment, waitUntil } from '../support/environment.js';
import {
  rejoinThroughRelay,
  getHead,
  runHive,
  LONG_DEBOUNCE_FLAGS,
  LINES,
  createTeam,
  runShell,
  waitForFile,
  waitForConvergence,
  waitForStatus,
} from './support/team.js';

test('three machines that commit concurrently converge on one linear history', async () => {
  const { ann, machines } = await createTeam(createTestEnvironment(), { size: 3 });
  const buildCommitScript = (index) => `for n in 1 2 3 4; do echo $n >> file${index}; hive commit; done`;
  await Promise.all(
    machines.map((machine, index) => runShell(machine, buildCommitScript(index), `actor${index}`)),
  );
  await waitForConvergence(machines);
  expect(await getGitOutput(ann, 'rev-list', '--merges', 'HEAD')).toBe('');
  for (const { actor, files } of await listHiveCommits(ann))
    expect(files).toEqual([actor.replace('actor', 'file')]);
  for (const index of [0, 1, 2]) expect(await ann.read(`file${index}`)).toBe('1\n2\n3\n4\n');
});

test('a manual commit, an amend and a pull are replicated', async () => {
  const testEnvironment = createTestEnvironment();
  const { ann, ben, machines, origin } = await createTeam(testEnvironment, {
    flags: ['--no-commit', '--quiet-ms', '100'],
  });
  await runShell(ben, 'echo hand >> a.txt; git commit -qam "By hand"');
  await waitForConvergence(machines);
  await runShell(ben, 'echo amended >> a.txt; git commit -qa --amend -m Amended');
  await waitForConvergence(machines);
  expect(await getGitOutput(ann, 'log', '--format=%s')).toBe('Amended\nStart');

  await runShell(
    testEnvironment.inDirectory(await testEnvironment.cloneRepo(origin)),
    'echo up > up.txt; git add .; git commit -qm Upstream; git push -q',
  );
  await runShell(ben, 'git pull -q --rebase');
  await waitForConvergence(machines);
  expect(await getGitOutput(ann, 'log', '--format=%s')).toBe('Amended\nUpstream\nStart');
  expect(await ann.read('up.txt')).toBe('up\n');

  await runShell(ben, 'echo by-ben >> b.txt');
  await waitForFile(ann, 'b.txt', `${LINES}by-ben\n`);
  await runShell(ann, 'git commit -qam "Commit what ben saved"');
  await waitForConvergence(machines);
  expect(await getGitOutput(ben, 'log', '-1', '--format=%s')).toBe('Commit what ben saved');
});

test("a rewrite that drops another machine's change stays diverged until --mine or --theirs", async () => {
  const { ann, ben, machines } = await createTeam(createTestEnvironment());
  await runShell(ann, 'echo precious > new.txt', 'alice');
  await waitForConvergence(machines);
  const head = await getHead(ann);
  await runShell(ben, 'git reset -q --hard HEAD~');
  await waitForStatus(ben, { sync: 'diverged', syncDetail: expect.stringContaining('new.txt') });
  expect(await getHead(ann)).toBe(head);
  await runHive(ben, ['sync', '--theirs']);
  expect(await getHead(ben)).toBe(head);

  await runShell(ben, 'git reset -q --hard HEAD~');
  await runHive(ben, ['sync', '--mine']);
  await waitForConvergence(machines);
  expect((await ann.sh('test -e new.txt')).code).toBe(1);
  expect(await getGitOutput(ann, 'for-each-ref', '--contains', head)).not.toBe('');
  expect((await runHive(ann, ['why'], 'alice')).stdout).toContain('dropped');
  await runHive(ann, ['undo'], 'alice');
  await waitForFile(ben, 'new.txt', 'precious\n');
});

test("a squash of several machines' commits is replicated", async () => {
  const { ann, ben, machines } = await createTeam(createTestEnvironment());
  await runShell(ann, 'echo ann >> a.txt; hive commit');
  await runShell(ben, 'echo ben >> b.txt; hive commit; hive squash -m Together');
  await waitForConvergence(machines);
  expect(await getGitOutput(ann, 'log', '--format=%s')).toBe('Together\nStart');
});

test('overlapping manual commits end in the diverged state, and disjoint ones are merged', async () => {
  const { ann, ben, machines, invite } = await createTeam(createTestEnvironment(), {
    flags: ['--no-commit', '--quiet-ms', '100'],
  });
  const relay = await rejoinThroughRelay(ben, invite);
  const commitWhilePartitioned = async (annEdit, benEdit) => {
    relay.partition();
    await runShell(ben, `sed -i ${benEdit} a.txt; git commit -qam Ben`);
    await runShell(ann, `sed -i ${annEdit} a.txt; git commit -qam Ann; hive sync`);
    relay.heal();
  };
  await commitWhilePartitioned('s/one/ONE/', 's/seven/SEVEN/');
  await waitForConvergence(machines);
  expect(await ann.read('a.txt')).toMatch(/^ONE.*SEVEN\n$/s);
  await commitWhilePartitioned('s/four/ann/', 's/four/ben/');
  await waitForStatus(ben, { sync: 'diverged' });
  expect(await ben.read('a.txt')).toContain('ben');
  await runHive(ben, ['sync', '--mine']);
  await waitForConvergence(machines);
  expect(await ann.read('a.txt')).toContain('ben');
});

test('a new head that changes a claimed path is applied after its release', async () => {
  const testEnvironment = createTestEnvironment();
  const { ann, ben, machines, origin } = await createTeam(testEnvironment);
  await runHive(ann, ['claim', 'a.txt'], 'alice');
  await runShell(
    testEnvironment.inDirectory(await testEnvironment.cloneRepo(origin)),
    'sed -i s/one/ONE/ a.txt; git commit -qam Upstream; git push -q',
  );
  await runShell(ben, 'git pull -q');
  await waitForStatus(ben, { syncDetail: expect.stringContaining('alice@ann') });
  expect(await ann.read('a.txt')).toBe(LINES);
  await runShell(ann, 'echo eight >> a.txt; hive release', 'alice');
  await waitForConvergence(machines);
  expect(await ann.read('a.txt')).toMatch(/^ONE.*eight\n$/s);
});

test("a switch moves a machine to that branch's locks and files", async () => {
  const { ann, ben, machines } = await createTeam(createTestEnvironment(), { flags: LONG_DEBOUNCE_FLAGS });
  await runShell(ben, 'git switch -qc topic; echo topic >> a.txt');
  await waitForStatus(ann, { machines: [{ branch: 'main' }, { branch: 'topic' }], locks: [] });
  await runShell(ann, 'echo main >> a.txt');
  await runHive(ben, ['sync']);
  expect(await ann.read('a.txt')).toBe(`${LINES}main\n`);
  expect(await ben.read('a.txt')).toBe(`${LINES}topic\n`);

  await runShell(ben, 'git switch -q main');
  await waitForFile(ben, 'a.txt', `${LINES}main\n`);
  expect((await ben.sh('echo x >> a.txt')).stderr).toContain('busy');
  expect((await ben.sh('git switch topic', { as: 'dev' })).code).not.toBe(0);
  await runHive(ann, ['sync']);
  await waitForConvergence(machines);

  await runShell(ann, 'git switch -qc topic HEAD~');
  await waitForFile(ann, 'a.txt', `${LINES}topic\n`);
});

test('a paused machine neither sends nor applies, and catches up afterwards', async () => {
  const { ann, ben, machines } = await createTeam(createTestEnvironment());
  await runShell(ben, 'git switch -q --detach; echo detached >> b.txt');
  await waitForStatus(ann, { machines: [{ state: 'synced' }, { state: 'paused' }] });
  await runShell(ann, 'echo ann >> a.txt; hive sync');
  expect([await ben.read('a.txt'), await ann.read('b.txt')]).toEqual([LINES, LINES]);
  await runShell(ben, 'git switch -q main');
  await waitForConvergence(machines);
  expect([await ben.read('a.txt'), await ann.read('b.txt')]).toEqual([`${LINES}ann\n`, `${LINES}detached\n`]);
});

test('a machine with autocrlf does not stay modified', async () => {
  const prepare = (repo, name) =>
    name === 'ben' && runShell(repo, 'git config core.autocrlf true; rm *.txt; git checkout -q .');
  const { ann, ben, machines } = await createTeam(createTestEnvironment(), { prepare });
  await runShell(ann, 'echo ann >> a.txt');
  await waitForConvergence(machines);
  await runShell(ben, 'printf "ben\\r\\n" >> b.txt; printf "new\\r\\n" > new.txt');
  await waitForConvergence(machines);
  await waitUntil(async () => expect(await ann.read('b.txt')).toBe(`${LINES}ben\n`));
  expect(await getGitOutput(ann, 'show', 'HEAD:new.txt', 'HEAD:a.txt')).toBe(`new\n${LINES}ann`);
});

test('a commit is replicated when a filter stores its content outside Git, as Git LFS does', async () => {
  const filter = `mkdir .git/store; git config filter.lfs.required true
    git config filter.lfs.clean 'f=$(mktemp); cat > $f; id=$(git hash-object --no-filters $f); mv $f .git/store/$id; echo $id'
    git config filter.lfs.smudge 'cat .git/store/$(cat)'`;
  const files = { '.gitattributes': '*.bin filter=lfs\n' };
  const { ann, ben, machines } = await createTeam(createTestEnvironment(), {
    files,
    prepare: (repo) => runShell(repo, filter),
  });
  await runShell(ben, 'echo picture > x.bin; hive commit');
  await waitForConvergence(machines);
  expect(await ann.read('x.bin')).toBe('picture\n');
  expect(await getGitOutput(ann, 'cat-file', 'blob', 'HEAD:x.bin')).toMatch(/^\w{40}$/);
});
