import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { waitUntil } from '../support/environment.js';
import { mountFiles } from './support/mount.js';

async function startWatcher(mount, ...paths) {
  const script = `for (const path of process.argv.slice(1)) {
      require('fs').watch(path, (event, name) => console.log(path, event, name));
    }
    console.log('ready')`;
  const watcher = mount.start('node', ['-e', script, ...paths]);
  await waitUntil(() => watcher.stdout.includes('ready'));
  return (line) => waitUntil(() => expect(watcher.stdout).toContain(`${line}\n`));
}

test('an applied write invalidates the kernel caches, and is not reported as an external change', async () => {
  const mount = await mountFiles({ a: 'old', 'gone/f': '', kind: 'file', keep: '' });
  const listAndRead = 'ls -R; cat a new deep/er/f kind/f gone/f 2>/dev/null || true';
  await mount.getOutput(listAndRead);
  const saves = { a: 'newer', new: '1', 'deep/er/f': '2', 'gone/f': null, kind: null, 'kind/f': '3' };
  await mount.send({ writes: Object.entries(saves).map(([path, text]) => ({ path, text })) });
  await waitUntil(async () =>
    expect(await mount.getOutput(listAndRead)).toBe(await mount.getOutput(`cd "$REPO"; ${listAndRead}`)),
  );
  expect(await mount.getOutput(listAndRead)).toContain('newer123');
  expect(mount.messages).toEqual([]);
});

test.each(['applied', 'external'])(
  'watchers are notified of %s changes, and the replay has no side effects',
  async (source) => {
    const mount = await mountFiles({ 'd/edited': 'old', 'd/deleted': '', 'd/unseen': '' });
    await mount.getOutput('cat d/edited d/deleted; ! cat d/created');
    const waitForEvent = await startWatcher(mount, 'd', 'd/edited');
    const change = (path, text) =>
      source === 'applied'
        ? mount.applyWrite(path, text)
        : mount.getOutput(text ? `echo -n ${text} > "$REPO/${path}"` : `rm "$REPO/${path}"`);
    await change('d/edited', 'new');
    await waitForEvent('d change edited');
    await waitForEvent('d/edited change edited');
    for (const [name, text] of Object.entries({ created: 'new', deleted: null, unseen: null })) {
      await change(`d/${name}`, text);
      await waitForEvent(`d rename ${name}`);
    }
    expect(readdirSync(mount.getRepoPath('d'))).toEqual(['created', 'edited']);
    expect(readFileSync(mount.getRepoPath('d/created'), 'utf8')).toBe('new');
    expect(mount.messages.filter(({ change }) => change)).toEqual([]);
  },
);

test('an open handle keeps reading the replaced content', async () => {
  const mount = await mountFiles({ a: 'old content' });
  const reader = mount.start('bash', ['-c', 'exec 3< a; echo open; read; cat - a <&3'], { input: null });
  await waitUntil(() => reader.stdout === 'open\n');
  await mount.applyWrite('a', 'new');
  reader.stdin.end('\n');
  expect((await reader.done).stdout).toBe('open\nold contentnew');
});

test('a deleted working directory gives ENOENT, not ESTALE', async () => {
  const mount = await mountFiles({ 'd/f': '', keep: '' });
  const shell = mount.start('bash', ['-c', 'cd d; ls; read; ls; touch g'], { input: null });
  await waitUntil(() => shell.stdout === 'f\n');
  await mount.applyWrite('d/f', null);
  shell.stdin.end('\n');
  const { stderr } = await shell.done;
  expect(stderr).toContain('No such file');
  expect(stderr).not.toContain('Stale');
});

test('no read is torn or fails while writes are applied', async () => {
  const buildContent = (n) => String(n % 10).repeat(20_000 + (n % 10) * 3000);
  const mount = await mountFiles({ a: buildContent(0) });
  const script = `console.log('reading');
    for (let text; (text = require('fs').readFileSync('a', 'utf8')) !== 'end'; ) {
      if (text !== (${buildContent})(Number(text[0]))) throw new Error('torn');
    }`;
  const reader = mount.start('node', ['-e', script]);
  await waitUntil(() => reader.stdout !== '');
  for (let n = 1; n <= 400; n++) await mount.applyWrite('a', buildContent(n));
  await mount.applyWrite('a', 'end');
  expect(await reader.done).toMatchObject({ stderr: '', code: 0 });
});
