import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createTestEnvironment, waitUntil, writeFiles } from '../support/environment.js';
import { mountFiles } from './support/mount.js';

const FILES = {
  edited: 'one',
  replaced: 'one',
  deleted: 'one',
  'moved/f': 'one',
  'swapped/f': 'one',
  kind: '',
};
const SNAPSHOT =
  'find . -printf "%p %y %m %s\\n" | sort; grep -r "" . | sort; ls created made/deep/f 2>&1 || :';
const EDITS = `cd "$REPO"; echo -n two > edited; echo longer > t; mv t replaced; rm deleted; echo new > created
  mv moved elsewhere; rm -r swapped; mkdir swapped; echo other > swapped/g; rm kind; mkdir kind
  mkdir -p made/deep; echo deep > made/deep/f; chmod +x edited`;

async function expectSameAsRepo(mount) {
  await waitUntil(async () =>
    expect(await mount.getOutput(SNAPSHOT)).toBe(await mount.getOutput(`cd "$REPO"; ${SNAPSHOT}`)),
  );
}

test('external changes invalidate the kernel caches and are reported to the gate', async () => {
  const mount = await mountFiles(FILES);
  await mount.getOutput(`${SNAPSHOT}; ${EDITS}`);
  await expectSameAsRepo(mount);
  expect(await mount.getExternalChanges()).toEqual(
    expect.arrayContaining([
      'edited',
      'replaced',
      'deleted',
      'created',
      'moved',
      'elsewhere',
      'kind',
      'made',
    ]),
  );
  await mount.getOutput('cd "$REPO"; echo again > swapped/g; echo again > elsewhere/f');
  await expectSameAsRepo(mount);
});

test('directories that were never looked up are watched only if shouldWatch returns true', async () => {
  const mount = await mountFiles({ 'a/b/f': '', 'ignored/b/f': '', '.git/hive/LOG': '' });
  await mount.getOutput('cat .git/hive/LOG; cd "$REPO"; echo x | tee a/b/f ignored/b/f .git/hive/LOG');
  expect(new Set(await mount.getExternalChanges())).toEqual(new Set(['a/b/f']));
});

test.each([
  ['is moved through the mount', 'shared/b/f', (mount) => mount.getOutput('mv ignored shared')],
  ['stops being ignored', 'ignored/b/f', (mount) => mount.send({ unignore: true })],
])('an unwatched directory that %s is watched from then on', async (_, path, makeWatchable) => {
  const mount = await mountFiles({ 'ignored/b/f': '' });
  await makeWatchable(mount);
  await waitUntil(async () => {
    writeFileSync(mount.getRepoPath(path), 'x');
    expect(await mount.getExternalChanges()).toContain(path);
  });
});

test('no change is lost when the inotify queue overflows', async () => {
  const mount = await mountFiles({ ...FILES, 'noise/a': '', 'noise/b': '' });
  const capacity = Number(readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8'));
  await mount.getOutput(SNAPSHOT);
  mount.daemon.kill('SIGSTOP');
  await waitUntil(() => /\) T /.test(readFileSync(`/proc/${mount.daemon.pid}/stat`, 'utf8')));
  for (let i = 0; i <= capacity; i++)
    writeFileSync(mount.getRepoPath(i % 2 ? 'noise/a' : 'noise/b'), 'x', { flag: 'r+' });
  await mount.sh(EDITS, { cwd: '/', env: { REPO: mount.root } });
  mount.daemon.kill('SIGCONT');
  await expectSameAsRepo(mount);
  expect(await mount.getExternalChanges()).toContain('');
});

test("Git's own files are never stale", async () => {
  const mount = await mountFiles({ '.git/HEAD': '0', '.git/refs/heads/main': '', '.git/objects/pack/p': '' });
  const script = `const fs = require('fs'), { equal } = require('assert'), real = process.env.REPO + '/.git/';
    for (let i = 1; i <= 300; i++) {
      equal(fs.existsSync('.git/HEAD.lock') || fs.existsSync('.git/objects/pack/' + i), false);
      fs.writeFileSync(real + 'HEAD.lock', String(i));
      equal(fs.existsSync('.git/HEAD.lock'), true);
      fs.renameSync(real + 'HEAD.lock', real + 'HEAD');
      equal(fs.readFileSync('.git/HEAD', 'utf8'), String(i));
      fs.writeFileSync(real + 'objects/pack/' + i, '');
      equal(fs.readdirSync('.git/objects/pack').length, i + 1);
    }`;
  expect(await mount.run('node', ['-e', script], { env: { REPO: mount.root } })).toMatchObject({
    stderr: '',
    code: 0,
  });
});

test('a symlink that replaces the working directory is not followed', async () => {
  const testEnvironment = createTestEnvironment();
  const elsewhere = testEnvironment.allocatePath('elsewhere');
  await writeFiles(elsewhere, { f: 'untouched' });
  const mount = await mountFiles({ 'd/f': '' }, { testEnvironment });
  const script = `cd d; cat f; rm -r "$REPO/d"; ln -s ${elsewhere} "$REPO/d"; echo x > f; echo x > g; rm f`;
  await mount.sh(script, { env: { REPO: mount.root } });
  expect([readdirSync(elsewhere), readFileSync(`${elsewhere}/f`, 'utf8')]).toEqual([['f'], 'untouched']);
});
