import { watch } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createTestEnvironment, expectSuccess, waitUntil } from '../support/environment.js';
import {
  buildFiles,
  LINES,
  startPausedScript,
  buildRenameScript,
  createSharedMount,
  addActors,
} from './support.js';

const ESTALE_MESSAGE = 'Stale file handle';
const ALICE_CONTENT = LINES.replace('one', 'ALICE');
const BOB_CONTENT = LINES.replace('five', 'BOB');
const MERGED_CONTENT = ALICE_CONTENT.replace('five', 'BOB');
const buildOverwriteScript = (path, content) => `printf '${content}' > ${path}`;
const ENCODINGS = {
  crlf: (text) => text.replaceAll('\n', '\r\n'),
  bom: (text) => `\ufeff${text}`,
  unterminated: (text) => text.trimEnd(),
};

const unusedPaths = Array.from({ length: 50 }, (_, index) => `file-${index}.txt`);
const mount = createSharedMount({
  ...buildFiles([...unusedPaths, 'package-lock.json']),
  ...Object.fromEntries(Object.entries(ENCODINGS).map(([name, encode]) => [name, encode(LINES)])),
  binary: `\0${LINES}`,
});

/** Runs `accessCommand` on `path` as bob, then commits a change to it as alice. Returns `path`. */
async function changeAfterAccess(accessCommand, path = unusedPaths.pop()) {
  await mount.bob(`${accessCommand} ${path}`);
  await mount.alice(`sed -i s/one/ALICE/ ${path}; hive commit`);
  return path;
}

async function expectRefused(script, path, content = ALICE_CONTENT) {
  expect((await mount.bob.tryRun(script)).stderr).toContain(ESTALE_MESSAGE);
  expect(await mount.underlying.read(path)).toBe(content);
}

describe.each([
  ['in place', buildOverwriteScript],
  ['by rename', buildRenameScript],
])('a save %s', (_, save) => {
  test('is accepted when no version was read, and both actors are notified of the removed change', async () => {
    const path = await changeAfterAccess('stat');
    await mount.bob(save(path, BOB_CONTENT));
    expect(await mount.read(path)).toBe(BOB_CONTENT);
    const notificationPattern = new RegExp(`change by alice from ${path}.*hive undo (\\w+)`);
    await waitUntil(async () => expect(await mount.alice('hive why')).toMatch(notificationPattern));
    const [, id] = notificationPattern.exec(await mount.bob('hive why'));
    expect(await mount.alice('cat .hive/agent-context.md')).toContain(id);
    await mount.alice(`hive undo ${id}`);
    expect(await mount.read(path)).toContain('ALICE');
  });

  test('is refused when the version read had been replaced before its open', async () => {
    const path = unusedPaths.pop();
    // Reopening the old inode is equivalent to a save that occurs between a reader's lookup and its open.
    const readOld = `HIVE_AGENT=bob cat /dev/fd/3`;
    const replace = `HIVE_AGENT=alice sh -c 'sed -i s/one/ALICE/ ${path}; hive commit > /dev/null'`;
    expect(await mount.carol(`exec 3< ${path}; ${replace}; ${readOld}`)).toBe(LINES);
    await expectRefused(save(path, BOB_CONTENT), path);
  });

  test('is accepted when the current version was read', async () => {
    const path = await changeAfterAccess('cat');
    await mount.bob(`cat ${path}; ${save(path, MERGED_CONTENT)}`);
    expect(await mount.read(path)).toBe(MERGED_CONTENT);
  });

  test('that overlaps an unread change fails until the file is read again, and is then accepted', async () => {
    const path = await changeAfterAccess('cat');
    const conflicting = LINES.replace('one', 'BOB');
    await expectRefused(save(path, conflicting), path);
    await expectRefused(save(path, BOB_CONTENT), path);
    expect(await mount.bob('hive why')).toMatch(/alice has changed it.*Read it again/);
    await mount.bob(`cat ${path}; ${save(path, conflicting)}`);
    expect(await mount.read(path)).toBe(conflicting);
  });
});

describe('after reading only an older version', () => {
  test('a write in place fails at open, and reads by search tools and Git do not count', async () => {
    const path = await changeAfterAccess('cat');
    await expectRefused(
      `grep two ${path}; git hash-object ${path}; ${buildOverwriteScript(path, BOB_CONTENT)}`,
      path,
    );
  });

  test('a rename is merged, and so is the next one from the same old copy', async () => {
    const path = await changeAfterAccess('cat');
    await mount.bob(buildRenameScript(path, BOB_CONTENT));
    expect(await mount.read(path)).toBe(MERGED_CONTENT);
    await mount.bob(buildRenameScript(path, BOB_CONTENT.replace('three', 'AGAIN')));
    expect(await mount.read(path)).toBe(MERGED_CONTENT.replace('three', 'AGAIN'));
  });

  test('an append is accepted', async () => {
    const path = await changeAfterAccess('cat');
    await mount.bob(`echo six >> ${path}`);
    expect(await mount.read(path)).toBe(`${ALICE_CONTENT}six\n`);
    await expectRefused(buildOverwriteScript(path, BOB_CONTENT), path, `${ALICE_CONTENT}six\n`);
  });

  test.each(Object.entries(ENCODINGS))('a %s file is merged byte for byte', async (path, encode) => {
    await changeAfterAccess('cat', path);
    await mount.bob(buildRenameScript(path, encode(BOB_CONTENT)));
    expect(await mount.read(path)).toBe(encode(MERGED_CONTENT));
  });

  test.each([
    ['package-lock.json', '', ''],
    ['binary', '\\0', '\0'],
  ])('%s is not merged by line', async (path, escapedPrefix, prefix) => {
    await changeAfterAccess('cat', path);
    await expectRefused(buildRenameScript(path, escapedPrefix + BOB_CONTENT), path, prefix + ALICE_CONTENT);
  });
});

test('a tool that reads just before it renames its old copy over the file is refused', async () => {
  const path = await changeAfterAccess('cat');
  await expectRefused(`cat ${path}; ${buildRenameScript(path, BOB_CONTENT)}`, path);
});

test('a read through an O_RDWR handle counts as a read', async () => {
  const path = await changeAfterAccess('cat <>');
  await expectRefused(buildOverwriteScript(path, BOB_CONTENT), path);
});

test('a read through an O_RDWR handle counts even if it is served from the page cache', async () => {
  const path = unusedPaths.pop();
  const reader = await startPausedScript(mount, 'bob', `exec 3<> ${path}; pause; cat <&3`);
  await mount.carol(`cat ${path}`);
  await reader.resume();
  await waitUntil(() => mount.alice(`sed -i s/one/ALICE/ ${path}; hive commit`));
  await expectRefused(buildOverwriteScript(path, BOB_CONTENT), path);
});

test('actors that read through an O_RDWR handle and rename over the file before closing it can alternate', async () => {
  const path = unusedPaths.pop();
  for (const name of ['bob', 'alice', 'bob', 'alice']) {
    const save = `{ cat; echo ${name}; } > ${path}.tmp; mv ${path}.tmp ${path}`;
    await mount[name](`{ ${save}; } <> ${path}; hive commit`);
  }
  expect(await mount.read(path)).toBe(`${LINES}bob\nalice\nbob\nalice\n`);
});

test('an actor that opened an O_RDWR handle and did not use it is not refused', async () => {
  const path = await changeAfterAccess('true <>');
  expect(await mount.bob(`cat <> ${path}`)).toBe(ALICE_CONTENT);
});

test('an actor that reads only through O_RDWR handles, as a database does, is never refused', async () => {
  const path = await changeAfterAccess('cat <>');
  await mount.bob(`{ read -r _; printf TWO >&0; } <> ${path}; hive commit`);
  await mount.alice(`sed -i s/five/ALICE/ ${path}; hive commit`);
  expect(await mount.bob(`cat <> ${path}`)).toBe('ALICE\nTWO\nthree\nfour\nALICE\n');
});

test.each([
  ['only wrote through an O_RDWR handle', (path) => `printf ONE 1<> ${path}`],
  ['has since saved in another way', (path) => `cat <> ${path}; ${buildOverwriteScript(path, BOB_CONTENT)}`],
])('for an actor that %s, an O_RDWR open counts as a save', async (_, use) => {
  const path = unusedPaths.pop();
  await mount.bob(`${use(path)}; hive commit`);
  await mount.alice(`${buildOverwriteScript(path, ALICE_CONTENT)}; hive commit`);
  await expectRefused(`printf BOB 1<> ${path}`, path);
});

test('for an actor that has read the file otherwise, an O_RDWR open counts as a save', async () => {
  const path = await changeAfterAccess('cat');
  await expectRefused(`printf BOB 1<> ${path}`, path);
});

describe('a rename by an actor that had the file open', () => {
  const THIRD_LINE_EDIT = LINES.replace('three', 'BOB');
  const buildTruncateAndAppendScript = (path) =>
    `perl -e 'open F, ">>${path}"; truncate F, 0; print F "${ALICE_CONTENT}"'`;

  test.each([
    ['overwritten', 'alice', (path) => buildOverwriteScript(path, ALICE_CONTENT)],
    ['overwritten without truncation', 'alice', (path) => `printf '${ALICE_CONTENT}' 1<> ${path}`],
    ['truncated and appended to', 'alice', buildTruncateAndAppendScript],
    ['shortened', 'alice', (path) => `perl -e 'truncate shift, 19' ${path}`],
    [
      'overwritten outside the mount',
      'carol',
      (path) => buildOverwriteScript(`${mount.repo}/${path}`, ALICE_CONTENT),
    ],
  ])('is not merged if it was %s meanwhile', async (_, actor, change) => {
    const path = unusedPaths.pop();
    const reader = await startPausedScript(mount, 'bob', `exec 3< ${path}; pause`);
    await mount[actor](`${change(path)}; hive sync`);
    await reader.resume();
    await expectRefused(buildRenameScript(path, THIRD_LINE_EDIT), path, await mount.underlying.read(path));
  });

  test('is merged if it was only touched, appended to and replaced', async () => {
    const path = unusedPaths.pop();
    const reader = await startPausedScript(mount, 'bob', `exec 3< ${path}; pause`);
    await mount.alice(`touch ${path}; echo six >> ${path}; sed -i s/one/ALICE/ ${path}; hive commit`);
    await reader.resume();
    await mount.bob(buildRenameScript(path, THIRD_LINE_EDIT));
    expect(await mount.read(path)).toBe(`${THIRD_LINE_EDIT.replace('one', 'ALICE')}six\n`);
  });
});

test('a merge result is installed by one rename, so a crash cannot leave the stale file at the path', async () => {
  const path = await changeAfterAccess('cat');
  const renamedNames = [];
  const watcher = watch(mount.repo, (event, name) => event === 'rename' && renamedNames.push(name));
  onTestFinished(() => watcher.close());
  await mount.bob(`${buildRenameScript(path, BOB_CONTENT)}; touch last.log`);
  await waitUntil(() => renamedNames.includes('last.log'));
  expect([renamedNames.filter((name) => name === path), await mount.read(path)]).toEqual([
    [path],
    MERGED_CONTENT,
  ]);
});

test('a merge has the permissions of the file that was renamed, which no longer exists', async () => {
  const path = await changeAfterAccess('cat');
  await mount.bob(`umask 077; ${buildRenameScript(path, BOB_CONTENT)}`);
  for (const runner of [mount, mount.underlying])
    expect((await runner.sh(`stat -c '%n %a' ${path}*; cat ${path}`)).stdout).toBe(
      `${path} 600\n${MERGED_CONTENT}`,
    );
});

test.each(['from', 'to'])(
  'a rename %s a read-only directory merges nothing into either file',
  async (directory) => {
    const testEnvironment = createTestEnvironment();
    const [repo, dir] = [
      await testEnvironment.createRepo({ files: { 'from/a': BOB_CONTENT, 'to/a': LINES } }),
      testEnvironment.allocatePath('mount'),
    ];
    const dropDacOverride = 'setpriv --inh-caps=-dac_override --bounding-set=-dac_override';
    await expectSuccess(
      testEnvironment.sh(`${process.getuid() === 0 ? dropDacOverride : ''} hive mount ${repo} ${dir}`),
    );
    const { alice, bob, underlying } = addActors(testEnvironment, {
      repo,
      dir,
      ...testEnvironment.inDirectory(dir),
    });
    await bob('cat to/a');
    await alice(`sed -i s/one/ALICE/ to/a; hive commit; chmod a-w ${directory}`);
    const { stderr } = await bob.tryRun('mv from/a to/a');
    await alice(`chmod u+w ${directory}`);
    expect(stderr).toContain('Permission denied');
    expect([await underlying.read('from/a'), await underlying.read('to/a')]).toEqual([
      BOB_CONTENT,
      ALICE_CONTENT,
    ]);
  },
);

test('a rename of a file that is still being written is not merged', async () => {
  const path = await changeAfterAccess('cat');
  const rename = `perl -e 'rename $ARGV[0], $ARGV[1] or die "$!\\n"' ${path}.tmp ${path}`;
  await expectRefused(`exec 3> ${path}.tmp; printf 'one\\ntwo\\nthree\\n' >&3; ${rename}`, path);
});

test('a write in place is accepted after the file is read again', async () => {
  const path = await changeAfterAccess('cat');
  await mount.bob(`cat ${path}; ${buildOverwriteScript(path, BOB_CONTENT)}`);
  expect(await mount.read(path)).toBe(BOB_CONTENT);
});

test("a rename is merged with a change made by another actor's Git command", async () => {
  await mount.bob('hive commit');
  const path = await changeAfterAccess('stat');
  await mount.bob(`cat ${path}`);
  await mount.alice('git revert --no-edit HEAD');
  await mount.bob(`hive status; ${buildRenameScript(path, MERGED_CONTENT)}`);
  expect(await mount.read(path)).toBe(BOB_CONTENT);
});

test('an edit made outside the mount makes an earlier read stale', async () => {
  const path = unusedPaths.pop();
  await mount.bob(`cat ${path}`);
  await mount.underlying.sh(buildOverwriteScript(path, ALICE_CONTENT));
  await expectRefused(buildOverwriteScript(path, BOB_CONTENT), path);
});

test.each([
  ['saved without the markers', (path) => buildOverwriteScript(path, BOB_CONTENT)],
  ['committed by name', (path) => `hive commit ${path}`],
])('an overwrite that was withheld is reported once the file is %s', async (_, share) => {
  const path = await changeAfterAccess('stat');
  await mount.bob(
    `${buildOverwriteScript(path, `${BOB_CONTENT}<<<<<<< a\n=======\n>>>>>>> b\n`)}; hive sync`,
  );
  expect((await mount.getStatus()).withheld).toMatchObject([{ path }]);
  await mount.bob(`${share(path)}; hive sync`);
  const [, id] = new RegExp(`change by alice from ${path}. .hive undo (\\w+)`).exec(
    await mount.alice('hive log'),
  );
  await mount.alice(`hive undo ${id}`);
  expect(await mount.underlying.read(path)).toContain('ALICE');
});
