import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { expectSuccess, waitUntil } from '../support/environment.js';
import {
  stopMount,
  buildFiles,
  LINES,
  createMount,
  remount,
  startPausedScript,
  buildRenameScript,
  createTeam,
} from './support.js';

const SAVE_STALE_BUFFER = `printf '${LINES.replace('five', 'BOB')}' > a.txt; hive sync`;

async function expectUndoable(mount) {
  const [, id] = /change by alice\S* from a.txt. .hive undo (\w+)/.exec(await mount.carol('hive log'));
  expect(await mount.carol(`hive undo ${id}; cat a.txt`)).toContain('ALICE');
}

describe('a save that removes a change', () => {
  test('from before a crash is reported', async () => {
    const first = await createMount({ 'a.txt': LINES });
    await first.alice('sed -i s/one/ALICE/ a.txt; hive sync');
    await stopMount(first, 'kill');
    const mount = await remount(first);
    await mount.bob(SAVE_STALE_BUFFER);
    await expectUndoable(mount);
  });

  test('that a peer committed while this machine was unmounted is reported', async () => {
    const [host, first] = await createTeam({ 'a.txt': LINES });
    await stopMount(first);
    await host.alice('sed -i s/one/ALICE/ a.txt; hive sync');
    const mount = await remount(first);
    await waitUntil(async () => expect(await mount.carol('hive sync; cat a.txt')).toContain('ALICE'));
    await mount.bob(SAVE_STALE_BUFFER);
    await expectUndoable(mount);
  });
});

test('a conflict resolved with --theirs is not reported as a removed change after a remount', async () => {
  const first = await createMount({ 'a.txt': LINES });
  await first.bob('cat a.txt');
  await first.alice('sed -i s/one/ALICE/ a.txt; hive sync');
  await first.bob.tryRun(buildRenameScript('a.txt', LINES.replace('one', 'BOB')));
  await first.bob('hive resolve a.txt --theirs');
  await stopMount(first);
  const mount = await remount(first);
  expect(await mount.alice('sed -i s/ALICE/AGAIN/ a.txt; hive sync; hive log')).not.toContain('removed');
});

async function createMountWithDirtyFile(content = 'PRECIOUS\n') {
  const first = await createMount(buildFiles(['a.txt']));
  await stopMount(first);
  await expectSuccess(first.underlying.sh(`printf '${content}' > a.txt`));
  return remount(first);
}

/** The daemon backs up baseline files shortly after mounting. */
const waitForBaselineBackup = (mount) =>
  waitUntil(async () => (await mount.underlying.sh('grep -rqa backup .git/hive/machine')).code === 0);

test('a baseline file that is stashed between two mounts stays uncommitted after the pop', async () => {
  const first = await createMountWithDirtyFile(LINES.replace('one', 'PRIVATE'));
  await waitForBaselineBackup(first);
  await stopMount(first);
  await expectSuccess(first.underlying.sh('git stash -q; sed -i s/five/FIVE/ a.txt; git commit -qam Five'));
  const mount = await remount(first);
  expect(await mount.bob('hive log --json')).toBe('[]\n');
  await mount.bob('git stash pop; hive sync');
  expect(await mount.bob('git show HEAD:a.txt')).toBe(LINES.replace('five', 'FIVE'));
});

describe('a baseline file that is too large for a backup at mount time', () => {
  const LARGE_FORMAT = '%2000000s';

  async function stashAndCommitChange() {
    const first = await createMountWithDirtyFile(`${LINES}${LARGE_FORMAT}`);
    await stopMount(first);
    await expectSuccess(first.underlying.sh('git stash -q'));
    const mount = await remount(first);
    await mount.bob('sed -i s/one/ONE/ a.txt; hive sync');
    return mount;
  }

  test('stays uncommitted through a stash between two mounts', async () => {
    const first = await createMountWithDirtyFile(LARGE_FORMAT);
    await stopMount(first);
    await expectSuccess(first.underlying.sh('git stash -q'));
    const mount = await remount(first);
    await mount.bob('git stash pop; hive sync');
    expect(await mount.bob('git show HEAD:a.txt')).toBe(LINES);
  });

  test('stays uncommitted through a stash made outside the mount', async () => {
    const mount = await createMountWithDirtyFile(LARGE_FORMAT);
    await mount.bob(`cd ${mount.repo}; git stash -q; hive -C ${mount.dir} sync; git stash pop`);
    expect(await mount.bob('hive sync > /dev/null; git show HEAD:a.txt')).toBe(LINES);
    expect(await mount.underlying.read('a.txt')).toHaveLength(2_000_000);
  });

  test('stays uncommitted through a stash while a commit changes another part of it', async () => {
    const mount = await stashAndCommitChange();
    await mount.bob('git stash pop; hive sync');
    expect(await mount.bob('git show HEAD:a.txt')).toBe(LINES.replace('one', 'ONE'));
  });

  test('does not block changes that Git applies after its stash is dropped', async () => {
    const mount = await stashAndCommitChange();
    await mount.bob('git stash drop; git switch -qc side; echo six >> a.txt; hive sync');
    await mount.bob('git switch -q main; hive sync; git merge -q --squash side; hive sync');
    expect(await mount.bob('git show HEAD:a.txt')).toBe(`${LINES.replace('one', 'ONE')}six\n`);
  });

  test('does not block another edit once it has been discarded', async () => {
    const first = await createMountWithDirtyFile(LARGE_FORMAT);
    await stopMount(first);
    await expectSuccess(first.underlying.sh('git restore a.txt'));
    const mount = await remount(first);
    await expectSuccess(mount.underlying.sh('echo six >> a.txt'));
    expect(await mount.bob('hive sync > /dev/null; git show HEAD:a.txt')).toBe(`${LINES}six\n`);
  });
});

describe('a file that was dirty before the mount can be restored', () => {
  async function expectRestorable(mount, prepare = 'true') {
    const log = await waitUntil(async () => {
      const events = await mount.carol(`${prepare}; hive log --json`);
      return JSON.parse(events).find(({ kind }) => kind === 'save');
    });
    expect(await mount.carol(`hive undo ${log.id} > /dev/null; cat a.txt`)).toBe('PRECIOUS\n');
  }

  test.each(['--force', 'kill'])('after %s in the middle of a write', async (stopMethod) => {
    const first = await createMountWithDirtyFile();
    await waitForBaselineBackup(first);
    const writer = await startPausedScript(first, 'bob', 'exec 3> a.txt; echo half >&3; pause');
    await stopMount(first, stopMethod);
    await writer.resume();
    await expectRestorable(await remount(first));
  });

  test('after a reset on a detached HEAD and an unmount', async () => {
    const first = await createMountWithDirtyFile();
    await first.bob('git checkout -q --detach; hive status; git reset -q --hard');
    await stopMount(first);
    await expectRestorable(await remount(first), 'git checkout -q main');
  });
});

describe('an ignored file whose directory is moved out of its ignore rule stays private', () => {
  const FILES = { '.gitignore': '/d/private\n', 'd/a.txt': LINES };
  const EDIT_AND_LIST = 'echo more >> e/private; hive sync > /dev/null; git ls-tree -r --name-only HEAD';

  test('if it is open during the move', async () => {
    const mount = await createMount(FILES);
    await mount.alice('exec 3> d/private; echo one >&3; mv d e');
    expect(await mount.alice(EDIT_AND_LIST)).toBe('.gitignore\ne/a.txt\n');
  });

  test('if the daemon exits before it has processed the move', async () => {
    const first = await createMount(FILES);
    await first.alice('echo one > d/private; git checkout -q --detach; hive status; mv d e');
    await stopMount(first);
    const mount = await remount(first);
    expect(await mount.alice(`git checkout -q main; ${EDIT_AND_LIST}`)).not.toContain('private');
  });
});

test('files that are still ignored after their directory has moved are not logged as withheld', async () => {
  const mount = await createMount({ 'd/.gitignore': 'out\n' });
  await mount.alice('mkdir d/out; echo built > d/out/a; mv d e; hive sync');
  expect([
    (await mount.getStatus()).withheld,
    (await mount.runJson('log')).filter(({ kind }) => kind === 'withheld'),
  ]).toEqual([[], []]);
});

describe('an unmount', () => {
  async function createMountWithTwoBranches() {
    const mount = await createMount(buildFiles(['a.txt', 'b.txt']));
    await mount.bob(
      'git switch -qc other; echo OTHER | tee a.txt b.txt; hive sync; git switch -q main; hive sync',
    );
    return mount;
  }

  test('does not interrupt a Git command', async () => {
    const mount = await createMountWithTwoBranches();
    const barrierFile = mount.testEnvironment.allocatePath('gate');
    await mount.underlying.sh(`echo 'b.txt filter=slow' > .git/info/attributes`);
    const smudge = `filter.slow.smudge=touch ${barrierFile}; while [ -e ${barrierFile} ]; do sleep 0.05; done; cat`;
    const git = mount.start('git', ['-c', smudge, 'switch', 'other'], { as: 'bob' });
    await waitUntil(() => existsSync(barrierFile));
    expect((await mount.testEnvironment.hive(['unmount', mount.dir])).stderr).toContain(
      'bob is running `git switch`',
    );
    await mount.testEnvironment.run('rm', [barrierFile]);
    await expectSuccess(git.done);
    await stopMount(mount);
    expect((await mount.underlying.sh('git status -s; cat a.txt b.txt')).stdout).toBe('OTHER\nOTHER\n');
  });

  test("lets a running command's hook use Git, and others save, while it waits", async () => {
    const mount = await createMount(buildFiles(['a.txt', 'b.txt']));
    const barrierFile = mount.testEnvironment.allocatePath('gate');
    const hook = `#!/bin/sh\\ntouch ${barrierFile}; while [ -e ${barrierFile} ]; do sleep 0.05; done; git tag -f hooked; git checkout -- a.txt`;
    await mount.underlying.sh(`printf '${hook}' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`);
    const git = mount.start('git', ['commit', '--allow-empty', '-m', 'Mine'], { as: 'bob' });
    await waitUntil(() => existsSync(barrierFile));
    let isRefused = false;
    const refused = mount.testEnvironment.hive(['unmount', mount.dir]).finally(() => (isRefused = true));
    while (!isRefused) await mount.bob('echo more >> b.txt');
    expect((await refused).code).toBe(1);
    const unmounts = [1, 2].map(() => mount.testEnvironment.hive(['unmount', mount.dir]));
    await mount.testEnvironment.run('rm', [barrierFile]);
    await expectSuccess(git.done);
    expect((await Promise.all(unmounts)).map(({ code }) => code)).toContain(0);
    expect((await mount.underlying.git('status', '-s')).stdout).toBe('');
  });

  test('refuses every write of a Git command that starts during it', async () => {
    const [host, mount] = await createTeam(buildFiles(['a.txt', 'b.txt']));
    const other = 'git switch -qc other; echo OTHER > a.txt; git commit -qam Other; git switch -q main';
    await expectSuccess(
      mount.underlying.sh(`git clone -q . ../side; cd ../side; ${other}; git push -q origin other`),
    );
    const script = 'pause; while true >> b.txt; do sleep 0.02; done; git switch other';
    const git = await startPausedScript(mount, 'bob', script);
    // With the host suspended, the unmount stays in progress until its timeout.
    process.kill(host.pid, 'SIGSTOP');
    const [{ code }] = await Promise.all([git.resume(), stopMount(mount, '--force')]);
    process.kill(host.pid, 'SIGCONT');
    expect([code > 0, (await mount.underlying.git('status', '-sb')).stdout]).toEqual([true, '## main\n']);
  });

  test('flushes data written to a memory-mapped file', async () => {
    const mount = await createMount({ '.gitignore': 'mapped\n' });
    await mount.alice('echo old > mapped');
    const program = `import fs from "node:fs"; import { withMapping } from "${new URL('../fs/support/c.js', import.meta.url)}";
      withMapping(fs.openSync("mapped", "r+"), 3, (bytes) => { bytes.write("new"); console.log("paused"); fs.readFileSync(0); })`;
    const writer = await startPausedScript(mount, 'alice', `exec node --input-type=module -e '${program}'`);
    await stopMount(mount);
    await writer.resume();
    expect(await mount.underlying.read('mapped')).toBe('new\n');
  });
});
