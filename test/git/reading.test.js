import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { UserError } from '../../src/core/errors.ts';
import { openRepo } from '../../src/git/open-repo.ts';
import { waitUntil } from '../support/wait-until.js';
import { makeRepo, toDiskFiles } from './fixture.js';

const DIVERGED_BRANCHES =
  'echo 1 >a; commit; git switch -qc side; echo 2 >a; commit; git switch -q main; echo 3 >a; commit';

test.each([
  ['a missing path', '', 'missing', /does not exist/],
  ['a file', 'touch f', 'repo/f', /not a directory/],
  ['a plain directory', 'mkdir ../plain', 'plain', /git init/],
  ['a bare repo', 'git init -q --bare ../bare', 'bare', /bare repo/],
  ['a subdirectory', 'mkdir sub', 'repo/sub', /inside the repo/],
  ['the Git directory', '', 'repo/.git', /own data/],
  ['core.worktree', 'git config core.worktree "$PWD"', 'repo', /core\.worktree/],
  ['no identity', 'rm ~/.gitconfig; git config user.useConfigOnly true', 'repo', /user\.email/],
])('rejects %s', async (_, script, name, message) => {
  const error = await makeRepo(script)
    .inDirectory(name)
    .open()
    .catch((error) => error);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toMatch(message);
});

test('reports a missing Git, an outdated Git, and an untrusted owner', async () => {
  const fixture = makeRepo('mkdir ~/bin');
  const realGit = fixture.sh('command -v git');
  vi.stubEnv('PATH', `${fixture.home}/bin`);
  await expect(openRepo(fixture.dir)).rejects.toThrow(/not on the PATH/);
  fixture.sh(`printf '#!/bin/sh\\necho git version 2.34.1' >~/bin/git; chmod +x ~/bin/git`);
  await expect(openRepo(fixture.dir)).rejects.toThrow(/2\.34\.1 is too old/);
  fixture.write('../bin/git', `#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec ${realGit} "$@"`);
  await expect(openRepo(fixture.dir)).rejects.toThrow(/another user.*safe\.directory/);
});

test('reads settings and aliases, and reports an invalid value', async () => {
  const fixture = makeRepo(
    `git config hive.autoPushGit yes; git config hive.userDisplayName ' Zoë '; git config alias.st stash`,
  );
  const opened = await fixture.open();
  expect(opened).toMatchObject({
    userName: 'Test User',
    gitDir: `${fixture.dir}/.git`,
    objectFormat: 'sha1',
  });
  expect(await opened.readAliases()).toEqual({ st: 'stash' });
  expect(await opened.readSettings()).toEqual({
    serverUrl: null,
    userDisplayName: 'Zoë',
    defaultAgentProvider: null,
    autoFastForwardGit: true,
    autoCommitProtectedChanges: true,
    autoCommitQuietMs: 1000,
    autoPushGit: true,
  });
  fixture.sh('git config hive.autoPushGit maybe');
  await expect(opened.readSettings()).rejects.toThrow(/autoPushGit.*true or false/);
  fixture.sh('git config hive.autoCommitQuietMs 2s');
  await expect(opened.readSettings()).rejects.toThrow(/autoCommitQuietMs.*milliseconds/);
});

test('tracks the HEAD state across Git commands', async () => {
  const fixture = makeRepo();
  const repo = await fixture.repo();
  expect(await repo.getHeadState()).toEqual({ branch: 'main', head: null, operation: null });
  for (const [script, branch, operation] of [
    [DIVERGED_BRANCHES, 'main', null],
    ['git pack-refs --all', 'main', null],
    ['git switch -q side', 'side', null],
    ['! git merge main', 'side', 'a merge'],
    ['rm .git/MERGE_HEAD', 'side', 'unmerged files'],
    ['git reset -q --hard; ! git cherry-pick main', 'side', 'a cherry-pick'],
    ['git reset -q --hard; ! git rebase main', null, 'a rebase'],
    ['git rebase --abort; git switch -qc é/x', 'é/x', null],
  ]) {
    fixture.sh(`${script}; true`);
    expect(await repo.getHeadState()).toEqual({ branch, head: fixture.id(), operation });
  }
});

test('lists tracked, dirty and ignored paths', async () => {
  const fixture =
    makeRepo(`printf '*.o\\nbuild/\\n' >.gitignore; mkdir d build only; echo 1 | tee a b d/c gone
    git init -q sub; (cd sub; echo 1 >s; commit); commit; (cd sub; echo 2 >s; commit); git add sub; git init -q nested
    echo 2 | tee a d/c d/new staged build/x only/y.o; git add staged; git rm -q gone; touch b`);
  const { repo, readStatus } = await fixture.open();
  const { files, submodules } = await repo.listTrackedPaths();
  expect([files.sort(), submodules]).toEqual([['.gitignore', 'a', 'b', 'd/c', 'gone', 'staged'], ['sub']]);
  expect((await repo.listDirtyPaths()).sort()).toEqual(['a', 'd/c', 'd/new', 'gone', 'staged']);
  expect(await repo.listDirtyPaths(['d', 'b', 'sub/s', 'missing'])).toEqual(['d/c', 'd/new']);
  expect(await repo.listDirtyPaths([])).toEqual([]);
  expect((await readStatus()).ignored).toEqual(['build', 'only/y.o']);
});

test("checks out with the commit's own attributes, and writes nothing in the worktree", async () => {
  const fixture = makeRepo(`printf '#!/bin/sh\\ntr a-z A-Z' >up; chmod +x up; git config filter.up.smudge ./up
    echo 'f filter=up' >.gitattributes; mkdir d; echo x | tee f d/t; ln -s f l; commit
    echo 't eol=crlf' >.gitattributes; commit; git tag next; git reset -q --hard HEAD~; git checkout -q -- f; echo x >f`);
  const repo = await fixture.repo();
  const describeCheckout = async (commit, paths) =>
    (await repo.checkout(commit, paths)).map((content) => content && `${content.mode} ${content.bytes}`);
  expect(await describeCheckout(fixture.id(), ['f', 'l', 'd', 'none', 'f'])).toEqual([
    '100644 X\n',
    '120000 f',
    null,
    null,
    '100644 X\n',
  ]);
  expect(await describeCheckout(fixture.id('next'), ['f', 'd/t'])).toEqual(['100644 x\n', '100644 x\r\n']);
  expect(await describeCheckout(null, ['f'])).toEqual([null]);
  expect(fixture.sh('git status -s')).toBe('');
});

test('is busy while a mutating command runs in the repo, but not a read-only one or one in a nested repo', async () => {
  const fixture = makeRepo('git config alias.ap apply; git init -q nested');
  const repo = await fixture.repo();
  const spawnGit = async (cwd, ...args) => {
    const child = spawn('git', args, { cwd });
    onTestFinished(() => void child.kill());
    await once(child, 'spawn');
    return child;
  };
  await spawnGit(fixture.dir, 'cat-file', '--batch');
  await spawnGit(`${fixture.dir}/nested`, 'apply');
  expect(await repo.isBusy()).toBe(false);
  const writer = await spawnGit(fixture.home, '-C', 'repo', 'ap');
  await waitUntil(() => repo.isBusy());
  writer.kill();
  await waitUntil(async () => !(await repo.isBusy()));
  fixture.sh('touch .git/index.lock');
  expect(await repo.isBusy()).toBe(true);
});

test('maintenance packs objects, keeps a commit that is not on the branch yet, and removes stale temp directories', async () => {
  const fixture = makeRepo(`git config gc.autoPackLimit 1; git config gc.pruneExpire now; git config gc.auto 0
    for i in 1 2 3; do echo $i >a; commit; git repack -q; done; git config gc.auto 1; echo 4 >a
    mkdir -p .git/hive/tmp/git-{old,new}; touch -d yesterday .git/hive/tmp/git-old`);
  const { repo, runMaintenance } = await fixture.open();
  const commit = await repo.buildCommit(fixture.id(), toDiskFiles(['a']), 'Pending');
  await runMaintenance();
  expect(Number(fixture.sh('ls .git/objects/pack/*.pack | wc -l'))).toBeLessThan(3);
  expect(await repo.hasCommit(commit)).toBe(true);
  expect(fixture.sh('ls .git/hive/tmp')).toBe('git-new');
});

test.each([
  ['never', true],
  ['1.year.ago', true],
  ['now', false],
])('maintenance keeps unreachable objects according to gc.pruneExpire: %s', async (expiry, isKept) => {
  const fixture =
    makeRepo(`git config gc.autoPackLimit 1; git config gc.pruneExpire ${expiry}; git config gc.auto 0
    for i in 1 2 3; do echo $i >a; commit; git repack -q; done; git config gc.auto 1`);
  const id = fixture.sh('echo unreachable | git hash-object -w --stdin');
  fixture.sh(`touch -d '2 months ago' .git/objects/${id.slice(0, 2)}/${id.slice(2)}`);
  await (await fixture.open()).runMaintenance();
  expect(fixture.sh('git cat-file --batch-check', `${id}\n`)).toBe(`${id} ${isKept ? 'blob 12' : 'missing'}`);
});

test.each([
  ['just modified', 0],
  ['older than a timestamp tick', 60_000],
])('readIgnoreSources returns a new object only after a change, with files %s', async (_, clockOffsetMs) => {
  const fixture = makeRepo(`echo 1 >a; commit; git worktree add -q ../linked; mkdir -p ~/.config/git
    for name in user included worktree; do echo $name >~/$name; done; git config include.path ../../extra
    git config extensions.worktreeConfig true; git config --global trace2.normalTarget ~/trace`);
  const { readIgnoreSources } = await fixture.inDirectory('linked').open();
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + clockOffsetMs, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  let previous = await readIgnoreSources();
  for (const [script, userRules, isChanged = true] of [
    ['git config user.name Other; touch .git/info/exclude', '', false],
    ['echo 1 >~/.config/git/ignore', '1\n'],
    ['echo 2 >~/.config/git/ignore', '2\n'],
    ['echo x >>.git/info/exclude', '2\n'],
    [`git config --global core.excludesFile '~/user'`, 'user\n'],
    ['git config core.excludesFile ../repo-rules', ''],
    ['echo repo >~/repo-rules', 'repo\n'],
    ['git config -f ~/extra core.excludesFile ~/included', 'included\n'],
    ['git -C ../linked config --worktree core.excludesFile ~/worktree', 'worktree\n'],
    ['rm ~/worktree', ''],
    ['git config core.ignoreCase true', ''],
  ]) {
    fixture.sh(script);
    const sources = await readIgnoreSources();
    expect([sources.userRules, sources !== previous], script).toEqual([userRules, isChanged]);
    fixture.sh(': >~/trace');
    expect(await readIgnoreSources()).toBe(sources);
    expect(fixture.sh('cat ~/trace')).toBe('');
    previous = sources;
  }
});
