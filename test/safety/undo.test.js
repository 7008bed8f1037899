import { describe, expect, test } from 'vitest';
import { getGitOutput, waitForAutoCommit } from '../support/git-history.js';
import { createTestEnvironment, expectSuccess, waitUntil } from '../support/environment.js';
import { buildFiles, LINES, createMount, createSharedMount, createTeam, addActors } from './support.js';

const LIST_TREE_SCRIPT =
  'find . -name .git -prune -o ! -type d -printf "%p %m %l\\n" -type f -exec md5sum {} \\; | sort';
const extractUndoId = (output) => /hive undo (\w+)/.exec(output)[1];
const ENCODED_FILES = {
  crlf: LINES.replaceAll('\n', '\r\n'),
  bom: `\ufeff${LINES}`,
  unterminated: LINES.trimEnd(),
};

describe('hive undo', () => {
  const mount = createSharedMount({
    ...buildFiles(['both', 'clash', 'steps', 'gone', 'moved', 'tool', 'directory/a', 'directory/b', 'by-id']),
    ...ENCODED_FILES,
    large: 'line\n'.repeat(300_000),
  });

  test("preserves another actor's later edit to the same file, and can be undone", async () => {
    await mount.alice('sed -i s/one/ALICE/ both; hive commit');
    await mount.bob('sed -i s/two/BOB/ both; hive commit');
    await mount.carol('hive undo --actor alice');
    expect(await getGitOutput(mount, 'show', 'HEAD:both')).toMatch(/^one\nBOB\n/);
    await mount.carol('hive undo');
    expect(await mount.read('both')).toMatch(/^ALICE\nBOB\n/);
  });

  test('changes nothing where a later edit overlaps', async () => {
    await mount.alice('sed -i s/one/ALICE/ clash; echo new > beside; hive commit');
    await mount.bob('sed -i s/ALICE/BOB/ clash; hive commit');
    const before = await mount.carol(LIST_TREE_SCRIPT);
    const { code, stderr } = await mount.carol.tryRun('hive undo --actor alice');
    expect([code, stderr]).toEqual([1, expect.stringMatching(/overlaps.*clash.*Nothing was changed/)]);
    expect(await mount.carol(LIST_TREE_SCRIPT)).toBe(before);
    await mount.bob('echo still free >> beside; hive commit');
  });

  test('reverts one earlier change each time, and can be reverted by its ID', async () => {
    await mount.alice('for n in 1 2 3; do echo half > steps; echo $n > steps; hive commit; done');
    expect(await mount.alice('for n in 1 2; do hive undo > /dev/null; cat steps; done')).toBe('2\n1\n');
    const id = extractUndoId(await mount.alice('hive undo'));
    expect(await mount.read('steps')).toBe(LINES);
    expect(await mount.alice(`hive undo ${id} > /dev/null; cat steps`)).toBe('1\n');
    expect(await mount.alice('hive undo > /dev/null; cat steps')).toBe(LINES);
  });

  test("accepts a commit's ID only once", async () => {
    await mount.alice('echo 1 > by-id; hive commit; echo 2 > by-id; hive commit');
    const { id } = (await mount.runJson('log')).findLast(({ kind }) => kind === 'commit');
    expect(await mount.bob(`hive undo ${id} > /dev/null; cat by-id`)).toBe('1\n');
    expect((await mount.bob.tryRun(`hive undo ${id}`)).stderr).toContain('already');
    expect(await mount.bob('hive undo --actor alice > /dev/null; cat by-id')).toBe(LINES);
  });

  test.each([
    'rm gone; mv moved renamed; chmod +x tool; ln -s tool link; mkdir -p a/b; echo new > a/b/c; echo >> large',
    'mv directory elsewhere',
    'git rm -q gone; git mv moved renamed',
    'rm -r directory gone; echo file > directory; mkdir gone; echo inner > gone/inner',
  ])('reverts `%s`, not yet committed', async (script) => {
    const before = await mount.carol(LIST_TREE_SCRIPT);
    await mount.alice(script);
    await mount.carol('hive undo --actor alice');
    expect(await mount.carol(LIST_TREE_SCRIPT)).toBe(before);
    await waitForAutoCommit(mount);
  });

  test('preserves CRLF, a BOM and a missing final newline', async () => {
    const paths = Object.keys(ENCODED_FILES);
    await mount.alice(`sed -i 's/one/ALICE/; s/five/END/' ${paths.join(' ')}; hive commit`);
    await mount.bob(`sed -i s/three/BOB/ ${paths.join(' ')}; hive commit; hive undo --actor alice`);
    for (const path of paths)
      expect(await mount.read(path)).toBe(ENCODED_FILES[path].replace('three', 'BOB'));
  });

  test('reports an error when there is nothing to undo', async () => {
    expect((await mount.bob.tryRun('hive undo --actor nobody')).stderr).toContain('nobody has no change');
    expect((await mount.bob.tryRun('hive undo abc123')).stderr).toContain('hive log');
  });
});

describe('a mass delete', () => {
  const FILES = buildFiles(Array.from({ length: 40 }, (_, n) => `directory-${n % 4}/${n}.txt`));

  test('by rm -rf of the mount preserves history, is not committed, and is undone', async () => {
    const testEnvironment = createTestEnvironment();
    const repo = await testEnvironment.createRepo({ files: { ...FILES, '.gitignore': 'ignored\n' } });
    await expectSuccess(
      testEnvironment.inDirectory(repo).sh('echo draft > draft.txt; echo dirty >> directory-0/0.txt'),
    );
    // A debounce window that expired while a slow `rm` is inside .git would commit the first few deletions.
    const mount = addActors(testEnvironment, await testEnvironment.mountRepo(repo, ['--quiet-ms', '5000']));
    await mount.bob('hive claim directory-1; echo work >> directory-1/1.txt; hive release');
    const before = await mount.bob(`${LIST_TREE_SCRIPT}; git rev-parse HEAD`);
    await mount.alice.tryRun(`rm -rf ${mount.dir}`);
    await waitUntil(async () => expect((await mount.getStatus()).locks).toEqual([]));
    expect(await mount.bob('ls; git fsck; git rev-parse HEAD')).toBe(before.slice(-41));
    expect(await mount.bob('hive status')).toMatch(/alice.*hive undo/);

    await expectSuccess(testEnvironment.hive(['unmount', mount.dir]));
    await testEnvironment.mountRepo(repo, [], { dir: mount.dir });
    await mount.carol('hive undo');
    expect(await mount.bob(LIST_TREE_SCRIPT)).toBe(before.slice(0, -41));
  });

  test('is undone without the edit just before it', async () => {
    const mount = await createMount(FILES);
    await mount.alice('echo work >> directory-1/1.txt; hive status; rm -r directory-*; hive undo');
    expect(await mount.read('directory-1/1.txt')).toBe(`${LINES}work\n`);
  });

  test('is undone with the files that it moved', async () => {
    const mount = await createMount(FILES);
    const before = await mount.bob(LIST_TREE_SCRIPT);
    await mount.alice('mkdir moved; git mv directory-* moved; hive undo');
    expect(await mount.bob(LIST_TREE_SCRIPT)).toBe(before);
    await waitForAutoCommit(mount);
  });

  test('on one machine blocks Git on the other, and is undone from there', async () => {
    const [host, member] = await createTeam(FILES, []);
    const before = await host.bob(`${LIST_TREE_SCRIPT}; git rev-parse HEAD`);
    await host.alice('rm -r directory-*');
    await waitUntil(async () => expect(await member.bob('ls')).toBe(''));
    expect((await member.bob.tryRun('git stash')).stderr).toContain('busy');
    await member.bob('hive undo --actor alice');
    for (const machine of [host, member]) {
      await waitUntil(async () =>
        expect(await machine.bob(`${LIST_TREE_SCRIPT}; git rev-parse HEAD`)).toBe(before),
      );
      await waitForAutoCommit(machine);
    }
  });

  test('is committed by hive commit', async () => {
    const mount = await createMount(FILES);
    await mount.alice('rm -r directory-[012]; hive release');
    expect(await getGitOutput(mount, 'log', '--format=%s')).toBe('Start');
    await mount.bob('hive commit');
    expect(await getGitOutput(mount, 'ls-tree', '--name-only', 'HEAD')).toBe('directory-3');
  });
});
