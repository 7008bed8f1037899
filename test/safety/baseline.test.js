import { describe, expect, test } from 'vitest';
import { getGitOutput, listHiveCommits } from '../support/git-history.js';
import { isRunning, createTestEnvironment, expectSuccess, waitUntil } from '../support/environment.js';
import { LONG_DEBOUNCE_FLAGS, LINES, addActors } from './support.js';

/** Creates a repo with `files`, runs `script` in it, then mounts it. */
async function createMountAfter(script, files = { 'a.txt': LINES, 'b.txt': LINES }) {
  const testEnvironment = createTestEnvironment();
  const repo = await testEnvironment.createRepo({ files });
  await expectSuccess(testEnvironment.inDirectory(repo).sh(`set -e; ${script}`));
  return addActors(testEnvironment, await testEnvironment.mountRepo(repo, LONG_DEBOUNCE_FLAGS));
}

const waitForBaselineBackup = (mount) =>
  waitUntil(() => expectSuccess(mount.underlying.sh('grep -rqa mine .git/hive/machine')));
const getSortedPaths = (entries) => entries.map((entry) => entry.path ?? entry).sort();

describe('a file over 1 MiB that was dirty before the mount', () => {
  const LARGE_CONTENT_SCRIPT = 'head -c 1500000 /dev/urandom';
  const CHECKSUM_SCRIPT = 'md5sum a.txt new.bin';

  test.each([
    ['deleted', 'rm a.txt new.bin'],
    ['overwritten', `${LARGE_CONTENT_SCRIPT} > a.txt; echo small > new.bin`],
    ['renamed over', `for name in a.txt new.bin; do ${LARGE_CONTENT_SCRIPT} > x.tmp; mv x.tmp $name; done`],
    ['stashed and dropped', 'git stash -qu; git stash drop -q'],
  ])('can be restored after it is %s', async (_, script) => {
    const { alice } = await createMountAfter(
      `${LARGE_CONTENT_SCRIPT} > a.txt; ${LARGE_CONTENT_SCRIPT} > new.bin`,
    );
    const before = await alice(CHECKSUM_SCRIPT);
    await alice(`${script}; hive undo`);
    expect(await alice(CHECKSUM_SCRIPT)).toBe(before);
  });
});

test('changes discarded by a reset outside the mount can be restored', async () => {
  const mount = await createMountAfter('sed -i s/one/mine/ a.txt');
  await waitForBaselineBackup(mount);
  await expectSuccess(mount.underlying.git('reset', '-q', '--hard'));
  await mount.alice('hive undo --actor outside');
  expect(await mount.read('a.txt')).toBe(LINES.replace('one', 'mine'));
});

test('a purge of another file preserves the backup of a baseline file', async () => {
  const mount = await createMountAfter('sed -i s/one/mine/ a.txt');
  await waitForBaselineBackup(mount);
  await mount.alice('hive purge b.txt');
  await expectSuccess(mount.underlying.git('checkout', '-q', 'a.txt'));
  await mount.alice('hive undo --actor outside');
  expect(await mount.read('a.txt')).toBe(LINES.replace('one', 'mine'));
});

test("an actor's edit to a baseline file is still committed after stash and pop", async () => {
  const mount = await createMountAfter('sed -i s/one/mine/ a.txt');
  await mount.alice('echo alice >> a.txt; hive diff; git stash -q; git stash pop -q; hive commit');
  expect(await getGitOutput(mount, 'show', 'HEAD:a.txt')).toBe(`${LINES.replace('one', 'mine')}alice`);
});

test('a change that exists only in the index is recoverable when a commit replaces its entry', async () => {
  const stage = 'sed -i s/one/staged/ a.txt b.txt; git add .; git restore -W -s HEAD a.txt';
  const mount = await createMountAfter(stage);
  await mount.alice('echo alice | tee -a a.txt >> b.txt; hive commit');
  const events = (await mount.runJson('log')).filter(({ text }) => text.includes('staged'));
  expect(events).toMatchObject([{ paths: ['a.txt'] }]);
  await mount.alice(`hive undo ${events[0].id}`);
  expect(await mount.read('a.txt')).toBe(`${LINES.replace('one', 'staged')}alice\n`);
});

describe('baseline and withheld files stay uncommitted', () => {
  const CREATE_SIDE_BRANCH =
    'git switch -qc side; sed -i s/five/side/ a.txt; git commit -qam Side; git switch -q main';
  const MAKE_DIRTY = 'sed -i s/one/mine/ a.txt; echo draft > notes.md';

  test('through a stash, and one that is popped after another edit to the file', async () => {
    const mount = await createMountAfter(
      `${MAKE_DIRTY}; mkdir cfg; touch cfg/keep; echo pw > cfg/local.yml`,
      {
        'a.txt': LINES,
        '.gitignore': 'cfg/local.yml\n',
      },
    );
    await mount.alice('mv cfg etc; hive sync; git stash -qu; git stash pop -q; hive sync');
    await mount.alice('git stash -qu; sed -i s/five/alice/ a.txt; hive sync; git stash pop -q; hive sync');
    const { baseline, withheld } = await mount.getStatus();
    expect([getSortedPaths(baseline), getSortedPaths(withheld)]).toEqual([
      ['a.txt', 'notes.md'],
      ['etc/local.yml'],
    ]);
    expect(await getGitOutput(mount, 'show', 'HEAD:a.txt')).toBe('one\ntwo\nthree\nfour\nalice');
    expect(await mount.read('a.txt')).toBe('mine\ntwo\nthree\nfour\nalice\n');
  });

  test('through a stash made outside the mount, if it is a deletion', async () => {
    const mount = await createMountAfter('rm a.txt');
    await expectSuccess(mount.underlying.sh('git stash -q && hive sync && git stash pop -q && hive sync'));
    expect(getSortedPaths((await mount.getStatus()).baseline)).toEqual(['a.txt']);
    expect(await listHiveCommits(mount)).toEqual([]);
  });

  test('through a rebase with --autostash', async () => {
    const mount = await createMountAfter(`${CREATE_SIDE_BRANCH}; ${MAKE_DIRTY}`);
    await mount.alice('git rebase -q --autostash side; hive sync');
    expect(await mount.read('a.txt')).toBe('mine\ntwo\nthree\nfour\nside\n');
    expect(await listHiveCommits(mount)).toEqual([]);
  });

  test('through a stash and an autostash that are made outside the mount', async () => {
    const mount = await createMountAfter(`${CREATE_SIDE_BRANCH}; sed -i s/one/mine/ a.txt`);
    await waitForBaselineBackup(mount);
    await expectSuccess(mount.underlying.sh('git stash -q && hive sync && git stash pop -q && hive sync'));
    await expectSuccess(mount.underlying.sh('git rebase -q --autostash side && hive sync'));
    expect(await mount.read('a.txt')).toBe('mine\ntwo\nthree\nfour\nside\n');
    expect(await listHiveCommits(mount)).toEqual([]);
  });

  test('when the stash is popped after a crash', async () => {
    const mount = await createMountAfter(MAKE_DIRTY);
    await mount.alice('git stash -qu; hive sync');

    process.kill(mount.pid, 'SIGKILL');
    await waitUntil(() => !isRunning(mount.pid));
    await expectSuccess(mount.underlying.git('stash', 'pop', '-q'));
    await mount.testEnvironment.mountRepo(mount.repo, LONG_DEBOUNCE_FLAGS, { dir: mount.dir });
    await mount.alice('hive sync');
    expect(getSortedPaths((await mount.getStatus()).withheld)).toEqual(['a.txt', 'notes.md']);
    expect(await listHiveCommits(mount)).toEqual([]);
  });

  test('when their removal is undone', async () => {
    const mount = await createMountAfter(MAKE_DIRTY);
    await mount.alice('git checkout -q a.txt; rm notes.md; hive undo; hive sync');
    expect(getSortedPaths((await mount.getStatus()).baseline)).toEqual(['a.txt', 'notes.md']);
    expect(await listHiveCommits(mount)).toEqual([]);
  });

  test('when a save that overwrote them is undone', async () => {
    const mount = await createMountAfter(MAKE_DIRTY);
    await mount.alice('echo other > a.txt; hive commit; hive undo; hive sync');
    expect(await mount.read('a.txt')).toBe(LINES.replace('one', 'mine'));
    expect(await getGitOutput(mount, 'log', '-p')).not.toContain('mine');
  });

  test('but another change that Git applies to the same file is committed', async () => {
    const mount = await createMountAfter(`${CREATE_SIDE_BRANCH}; ${MAKE_DIRTY}`);
    await mount.alice('git reset -q --hard; hive sync; git cherry-pick -n side; hive sync');
    expect(await listHiveCommits(mount)).toMatchObject([{ actor: 'alice', files: ['a.txt'] }]);
  });
});
