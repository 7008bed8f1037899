import { expect, test } from 'vitest';
import { mountFiles } from './support/mount.js';

const COMMIT = 'git add .; git commit -qm';

async function mountWithDroppedObjects() {
  const mount = await mountFiles({ a: 'one\n' });
  await mount.getOutput(`git init -q; ${COMMIT} One; git log -p`);
  for (let round = 0; round < 2; round++) await mount.send({ dropIdleObjects: true });
  return mount;
}

test('Git reads, freshens and packs objects whose nodes were dropped', async () => {
  const mount = await mountWithDroppedObjects();
  expect(await mount.getOutput(`cp a b; ${COMMIT} Two; git gc -q; git fsck; git show HEAD:b`)).toBe('one\n');
});

test('an object that is deleted in the repo after its node was dropped is absent, and can be rewritten', async () => {
  const mount = await mountWithDroppedObjects();
  const script = `file=.git/objects/$(git hash-object a | sed 's|..|&/|'); rm -f "$REPO/$file"
    test ! -e $file; git hash-object -w a > /dev/null; git -C "$REPO" show HEAD:a`;
  expect(await mount.getOutput(script)).toBe('one\n');
});
