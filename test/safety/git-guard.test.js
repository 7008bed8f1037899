import { beforeAll, describe, expect, test } from 'vitest';
import { getGitOutput, listHiveCommits } from '../support/git-history.js';
import { createTestEnvironment, expectSuccess, waitUntil } from '../support/environment.js';
import { buildFiles, LONG_DEBOUNCE_FLAGS, createMount, createSharedMount, addActors } from './support.js';

const FILES = buildFiles(['a.txt', 'b.txt', 'src/c.txt']);
const CREATE_BRANCHES_SCRIPT = `
  git switch -qc other; sed -i s/one/OTHER/ b.txt; echo new > new.txt; git add .; git commit -qm Other
  git switch -q main; echo stashed >> src/c.txt; git stash -q; echo more >> src/c.txt; git commit -qam More
  git config alias.wipe 'reset --hard'; git config alias.shelve '!git stash'`;
const SNAPSHOT_SCRIPT = `
  git for-each-ref; git symbolic-ref HEAD; git stash list; git ls-files --stage; ls "$(git rev-parse --git-dir)"
  find . -name .git -prune -o -type f -exec md5sum {} + | sort`;
const WHOLE_TREE_COMMANDS = [
  'git stash',
  'git stash -u',
  'git stash pop',
  'git reset --hard',
  'git reset --hard HEAD~',
  'git switch other',
  'git switch -c fresh',
  'git checkout other',
  'git checkout -f',
  'git merge other',
  'git pull --no-rebase . other',
  'git rebase other',
  'git rebase --autostash other',
  'git cherry-pick other',
  'git revert --no-edit HEAD',
  'git wipe',
  'git shelve',
  'git -C src stash',
  'cd /; git -C "$OLDPWD" reset --hard',
];

async function expectRefused(mount, script) {
  const before = (await mount.underlying.sh(SNAPSHOT_SCRIPT)).stdout;
  expect((await mount.bob.tryRun(script)).code).not.toBe(0);
  expect((await mount.underlying.sh(SNAPSHOT_SCRIPT)).stdout).toBe(before);
}

describe("with alice's work uncommitted", () => {
  const mount = createSharedMount(FILES, LONG_DEBOUNCE_FLAGS, CREATE_BRANCHES_SCRIPT);
  beforeAll(() => mount.alice('echo work >> a.txt'));

  test.each(WHOLE_TREE_COMMANDS)("bob's `%s` fails and changes nothing", (script) =>
    expectRefused(mount, script),
  );

  test('hive why explains', async () => {
    expect(await mount.bob('hive why')).toMatch(/hive run --wait[^]*alice has uncommitted work in a\.txt/);
  });

  test('commands that read or name paths work, and cannot touch her file', async () => {
    await mount.bob('git status; git stash list; git diff; git mv b.txt d.txt; git mv d.txt b.txt');
    await mount.bob.tryRun('git restore a.txt');
    expect(await mount.read('a.txt')).toContain('work');
  });

  test('hive run --wait proceeds once her changes are committed', async () => {
    const merge = mount.start('hive', ['run', '--wait', '--', 'git', 'merge', 'other'], { as: 'bob' });
    await mount.alice('hive status; test ! -e new.txt; hive commit');
    await expectSuccess(merge.done);
    expect(await mount.bob('cat new.txt; tail -1 a.txt')).toBe('new\nwork\n');
  });

  test('hive run --force overrides, and hive undo restores the discarded changes', async () => {
    await mount.alice('echo precious >> a.txt');
    await mount.bob('hive run --force -- git reset --hard');
    expect(await mount.read('a.txt')).not.toContain('precious');
    await waitUntil(async () => expect(await mount.alice('hive why')).toMatch(/change by alice.*hive undo/));
    await mount.alice('hive undo --actor bob');
    expect(await mount.read('a.txt')).toContain('precious');
  });
});

test('the guard holds in a linked worktree', async () => {
  const testEnvironment = createTestEnvironment();
  const linked = testEnvironment.allocatePath('linked');
  const repo = testEnvironment.inDirectory(await testEnvironment.createRepo({ files: FILES }));
  await expectSuccess(repo.sh(`${CREATE_BRANCHES_SCRIPT}; git worktree add -q -b linked ${linked}`));
  const mount = addActors(testEnvironment, await testEnvironment.mountRepo(linked, LONG_DEBOUNCE_FLAGS));
  await mount.alice('echo work >> a.txt');
  for (const script of WHOLE_TREE_COMMANDS) await expectRefused(mount, script);
  await mount.alice('hive commit');
  await mount.bob('git merge other; hive sync');
  expect(await mount.bob('cat new.txt; git status --porcelain')).toBe('new\n');
});

test('a claim blocks whole-tree commands, and a running agent that saved recently blocks a switch', async () => {
  const mount = await createMount(FILES);
  await mount.alice('hive claim src');
  await expectRefused(mount, 'git reset --hard');
  await mount.alice('hive release');
  const script = 'echo work >> a.txt; hive commit; echo ready; read line';
  const agent = mount.start('hive', ['run', '--as', 'carol', '--', 'sh', '-c', script], { input: null });
  await waitUntil(() => agent.stdout.includes('ready'));
  await mount.bob('git reset --hard');
  await expectRefused(mount, 'git switch -c fresh');
  expect(await mount.bob('hive why')).toContain('carol is working on this branch');
  agent.stdin.end();
  await mount.bob('hive run --wait -- git switch -c fresh');
});

describe('with no other active actor, Git works as in a plain repo', () => {
  const mount = createSharedMount(FILES, ['--quiet-ms', '0'], CREATE_BRANCHES_SCRIPT);

  test('switching branches repeatedly commits nothing', async () => {
    await mount.alice('for n in 1 2 3 4 5; do git switch other; git switch main; done; hive sync');
    expect(await mount.alice('git log --all --grep Hive-Actor; git status --porcelain')).toBe('');
  });

  test('a stash that pops with a conflict pauses Hive until it is resolved', async () => {
    expect((await mount.alice.tryRun('git stash pop')).stdout).toContain('CONFLICT');
    await waitUntil(async () => expect((await mount.getStatus()).machines[0].state).toBe('paused'));
    await mount.alice("sed -i '/^[<=>]/d' src/c.txt; git add src/c.txt; hive sync");
    expect(await getGitOutput(mount, 'show', 'HEAD:src/c.txt')).toMatch(/five\nmore\nstashed$/);
  });

  test('a rebase stops at a conflict and continues, whichever actor resolved it', async () => {
    await mount.alice('sed -i s/one/MAIN/ b.txt; hive sync');
    expect((await mount.alice.tryRun('git rebase other')).stdout).toContain('CONFLICT');
    expect((await mount.alice.tryRun('hive commit')).stderr).toContain('a rebase');
    await mount.bob("sed -i '/^[<=>]/d' b.txt; hive release");
    await mount.alice('git add b.txt; GIT_EDITOR=true git rebase --continue; hive sync');
    expect(await getGitOutput(mount, 'show', 'main:b.txt')).toMatch(/^OTHER\nMAIN\ntwo/);
    expect(await mount.alice('git status --porcelain; git log --all -G "^<<<<<<<" --oneline')).toBe('');
  });

  test('staged conflict markers are still not committed', async () => {
    await mount.alice('git stash clear; git switch -c third HEAD~; sed -i 1s/.*/THIRD/ b.txt; hive sync');
    await mount.alice('git merge --squash main || true; git add b.txt; hive sync');
    expect(await getGitOutput(mount, 'show', 'HEAD:b.txt')).not.toContain('<<<');
    await mount.alice('git reset --hard; git switch main; hive sync');
    expect((await mount.getStatus()).withheld).toEqual([]);
  });

  test('with HEAD detached, saves wait and are committed back on the branch', async () => {
    const head = await mount.alice('git switch --detach; echo detached >> a.txt; git rev-parse HEAD');
    expect((await mount.alice.tryRun('hive sync')).stderr).toContain('HEAD is detached');
    expect(await mount.alice('git rev-parse HEAD')).toBe(head);
    await mount.alice('git switch main; hive sync');
    expect(await getGitOutput(mount, 'show', 'main:a.txt')).toContain('detached');
  });
});

test("stash and pop remove and restore an actor's own changes", async () => {
  const mount = await createMount(FILES);
  await mount.alice('echo work >> a.txt; echo new > new.txt; git stash -u; hive commit');
  expect(await mount.alice('git status --porcelain; git log --format=%s')).toBe('Start\n');
  await mount.alice('git stash pop; hive commit');
  expect(await listHiveCommits(mount)).toMatchObject([{ actor: 'alice', files: ['a.txt', 'new.txt'] }]);
});

test("a reset that drops another actor's commit notifies that actor, keeps it reachable, and can be undone", async () => {
  const mount = await createMount(FILES);
  const dropped = await mount.alice('echo work >> a.txt; hive commit > /dev/null; git rev-parse HEAD');
  await mount.bob('git reset --hard HEAD~; hive sync');
  expect(await mount.bob('git rev-list --all')).toContain(dropped);
  const [, id] = /dropped.*hive undo (\w+)/.exec(await mount.alice('hive why'));
  await mount.alice(`hive undo ${id}`);
  expect(await getGitOutput(mount, 'show', 'HEAD:a.txt')).toContain('work');
});

test.each(['git reset --hard', 'git checkout .; git clean -fd', 'git stash -u; git stash drop'])(
  'baseline changes that `%s` discards can be restored',
  async (script) => {
    const testEnvironment = createTestEnvironment();
    const repo = await testEnvironment.createRepo({ files: FILES });
    await expectSuccess(testEnvironment.inDirectory(repo).sh('echo dirty > a.txt; echo draft > draft.txt'));
    const mount = addActors(testEnvironment, await testEnvironment.mountRepo(repo, LONG_DEBOUNCE_FLAGS));
    await mount.bob(`${script}; grep -q one a.txt`);
    await mount.alice('hive undo --actor bob');
    expect(await mount.alice('cat a.txt draft.txt')).toBe('dirty\ndraft\n');
  },
);

test.each([
  ['in the mount', (mount) => mount],
  ['outside the mount', (mount) => mount.underlying],
])('a slow switch %s is never committed partially', async (_, getRunner) => {
  const mount = await createMount(FILES, ['--quiet-ms', '0']);
  await mount.alice(`
    git switch -c other; sed -i s/one/OTHER/ a.txt b.txt src/c.txt; hive sync; git switch main; hive sync
    git config filter.slow.smudge 'sleep 1; cat'; echo 'b.txt filter=slow' > .git/info/attributes`);
  const tips = await mount.alice('git rev-parse main other');
  await expectSuccess(getRunner(mount).git('switch', 'other'));
  expect(await mount.alice('hive sync > /dev/null; git status --porcelain; git rev-parse main other')).toBe(
    tips,
  );
});
