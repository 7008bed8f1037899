import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createTestEnvironment, waitUntil, writeFiles } from '../support/environment.js';
import { mountFiles } from './support/mount.js';

const listChanges = ({ messages }) =>
  messages.flatMap(({ change, changed }) => (change ? `${change.kind} ${change.path} ${changed}` : []));

test('each change is reported to the gate once, with whether it took effect', async () => {
  const mount = await mountFiles({ a: 'one', 'full/f': '' });
  await mount.getOutput(
    ': >> a; echo two >> a; ln a b; chmod +x a; mv b c; rm c; echo > n; rmdir full || true',
  );
  await waitUntil(() =>
    expect(listChanges(mount)).toEqual([
      ...['open a false', 'open a true', 'link b true', 'attributes a true', 'rename c true'],
      ...['remove c true', 'create n true', 'remove full false'],
    ]),
  );
  expect(mount.messages.find(({ change }) => change.kind === 'attributes').change.aliases).toEqual(['b']);
  expect(await mount.getExternalChanges()).toEqual([]);
});

test('a denied request changes nothing, and an exception in the gate gives EIO', async () => {
  const mount = await mountFiles({ 'a.held': 'kept', other: '', 'a.unreadable': '' });
  for (const script of ['echo > a.held', 'rm a.held', 'mv other a.held', 'chmod 0 a.held', 'mkdir b.held']) {
    expect((await mount.sh(script)).stderr).toContain('busy');
  }
  expect((await mount.sh('cat a.unreadable')).stderr).toContain('not permitted');
  expect((await mount.sh('touch a.throws')).stderr).toContain('Input/output error');
  expect(await mount.read('a.held')).toBe('kept');
});

test('an error from the backing filesystem is propagated', async () => {
  const mount = await mountFiles({}, { wrapper: ['sh', '-c', 'ulimit -f 8; exec "$@"', 'sh'] });
  expect((await mount.sh('head -c 100000 /dev/zero > a')).stderr).toContain('File too large');
});

test('a deferred request delays neither other requests nor notifications for other directories', async () => {
  const mount = await mountFiles({ 'locked/f': '', 'free/f': '' });
  await mount.getOutput('! cat locked/new free/new');
  const waiter = mount.start('mkdir', ['locked/a.waits']);
  await waitUntil(() => expect(mount.messages).toContainEqual({ waiting: 'locked/a.waits' }));
  await mount.applyWrite('locked/new', 'one');
  await mount.applyWrite('free/new', 'two');
  await waitUntil(async () => expect(await mount.read('free/new')).toBe('two'));
  await mount.send({ release: true });
  expect((await waiter.done).code).toBe(0);
  await waitUntil(async () => expect(await mount.read('locked/new')).toBe('one'));
});

test('the generated directory is unlisted and immutable', async () => {
  const mount = await mountFiles({ a: '', '.hive/real': '' });
  expect(await mount.getOutput('ls -A . .hive; cat .hive/echo')).toBe(
    '.:\na\n\n.hive:\necho\nsilent\nhello ',
  );
  for (const script of ['rm .hive/echo', 'touch .hive/new', 'mv .hive b', 'mv a .hive/']) {
    expect((await mount.sh(script)).code).toBe(1);
  }
});

test('a signal interrupts a deferred read', async () => {
  const mount = await mountFiles();
  const reader = mount.start('cat', ['.hive/silent']);
  await waitUntil(() => expect(mount.messages).toContainEqual({ waiting: 'silent' }));
  reader.kill('SIGINT');
  expect((await reader.done).signal).toBe('SIGINT');
});

test('a path mapping replaces the repo entry, and the longest mapping takes precedence', async () => {
  const testEnvironment = createTestEnvironment();
  const side = testEnvironment.allocatePath('side');
  await writeFiles(side, { 'git/HEAD': 'head ', 'git/commondir': 'relative', absolute: 'absolute' });
  const pathMappings = [
    { path: '.git', target: `${side}/git` },
    { path: '.git/commondir', target: `${side}/absolute` },
  ];
  const mount = await mountFiles({ '.git': 'gitdir: elsewhere' }, { testEnvironment, pathMappings });
  expect(await mount.getOutput('find . -type d; cat .git/HEAD .git/commondir')).toBe(
    '.\n./.git\nhead absolute',
  );
  await mount.getOutput('echo -n new > .git/index.lock; mv .git/index.lock .git/index');
  expect(readFileSync(`${side}/git/index`, 'utf8')).toBe('new');
  await waitUntil(() => expect(listChanges(mount)).toContain('rename .git/index true'));
});
