import { expect, test } from 'vitest';
import { getGitOutput } from '../support/git-history.js';
import { expectSuccess, waitUntil } from '../support/environment.js';
import { buildFiles, LONG_DEBOUNCE_FLAGS, LINES, createMount, buildRenameScript } from './support.js';

const ALICE_CONTENT = LINES.replace('one', 'ALICE');
const BOB_CONTENT = LINES.replace('one', 'BOB');

async function createConflicts(mount, paths) {
  await mount.bob(`cat ${paths.join(' ')}`);
  await mount.alice(`sed -i s/one/ALICE/ ${paths.join(' ')}; hive commit`);
  for (const path of paths)
    await mount.bob.tryRun(`trap 'rm ${path}.tmp' EXIT; ${buildRenameScript(path, BOB_CONTENT)}`);
}

test('refused renames are listed, read and resolved after a remount', async () => {
  const paths = ['markers.txt', 'src/mine.txt', 'theirs.txt'];
  const mount = await createMount(buildFiles(paths));
  await createConflicts(mount, paths);
  await expectSuccess(mount.testEnvironment.hive(['unmount', mount.dir]));
  await mount.testEnvironment.mountRepo(mount.repo, LONG_DEBOUNCE_FLAGS, { dir: mount.dir });

  expect((await mount.runJson('conflicts')).map(({ path }) => path).sort()).toEqual(paths);
  expect(await mount.bob('find .hive/conflicts -type f -exec cat {} +')).toBe(BOB_CONTENT.repeat(3));
  const [{ id }] = await mount.runJson('conflicts');
  expect(await mount.bob(`hive diff ${id}`)).toContain('-ALICE\n+BOB\n');

  await mount.bob('hive resolve src/mine.txt --mine');
  expect(await getGitOutput(mount, 'show', 'HEAD:src/mine.txt')).toBe(BOB_CONTENT.trimEnd());

  const [, resolution] = /\((\w+)\)/.exec(await mount.bob('hive resolve theirs.txt --theirs'));
  expect(await mount.read('theirs.txt')).toBe(ALICE_CONTENT);
  await mount.bob(`hive undo ${resolution}`);
  expect(await mount.read('theirs.txt')).toBe(BOB_CONTENT);

  await mount.bob('hive resolve markers.txt --markers; hive commit');
  expect(await mount.read('markers.txt')).toMatch(/^<{7} .*\nALICE\n={7}\nBOB\n>{7} .*\ntwo\n/);
  expect(await getGitOutput(mount, 'show', 'HEAD:markers.txt')).toBe(ALICE_CONTENT.trimEnd());
  await mount.bob("sed -i '/^[<=>]/d' markers.txt; hive commit");
  expect(await getGitOutput(mount, 'show', 'HEAD:markers.txt')).toMatch(/^ALICE\nBOB\ntwo/);
  expect(await mount.runJson('conflicts')).toEqual([]);
  expect(await mount.bob('ls .hive/conflicts')).toBe('');
});

test('a conflict is resolved automatically when its author makes the same change again', async () => {
  const mount = await createMount({ 'a.txt': LINES });
  await createConflicts(mount, ['a.txt']);
  expect(await mount.runJson('conflicts')).toHaveLength(1);
  await mount.bob('sed -i 1aBOB a.txt');
  await waitUntil(async () => expect(await mount.runJson('conflicts')).toEqual([]));
});

test.each([
  ['a lock', 'sed -i s/one/ALICE/ a.txt', ALICE_CONTENT],
  ['a claim', 'cat a.txt; hive claim a.txt', LINES],
])(
  'an edit outside the mount to a file under %s becomes a conflict',
  async (_, acquireScript, expectedContent) => {
    const mount = await createMount({ 'a.txt': LINES });
    await mount.alice(`${acquireScript}; hive status`);
    await mount.underlying.sh('echo outside > a.txt');
    await waitUntil(async () =>
      expect(await mount.runJson('conflicts')).toMatchObject([{ actor: 'outside' }]),
    );
    await waitUntil(async () => expect(await mount.underlying.read('a.txt')).toBe(expectedContent));
    expect(await mount.bob('cat .hive/conflicts/*')).toBe('outside\n');
    await mount.alice('echo onward > a.txt; hive commit');
    expect(await getGitOutput(mount, 'show', 'HEAD:a.txt')).toBe('onward');
  },
);

test("a claim holder's save survives truncation of the underlying file immediately after close", async () => {
  const mount = await createMount(buildFiles(['a.txt']));
  const script = `fs.writeFileSync('a.txt', 'held'); fs.writeFileSync('${mount.repo}/a.txt', 'outside')`;
  await mount.alice(`hive claim a.txt; node -e "${script}"`);

  await waitUntil(async () => expect(await mount.runJson('conflicts')).toMatchObject([{ actor: 'outside' }]));
  await mount.alice('hive commit');
  expect(await getGitOutput(mount, 'show', 'HEAD:a.txt')).toBe('held');
});
