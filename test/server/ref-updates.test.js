import { expect, test } from 'vitest';
import { openTestHost, openTestTeam } from './test-host.js';

const saveFile = ({ ben }) => ben.save('a', 1);
const lockFile = ({ ben }) => ben.lock('a');

test.each([
  ['saved', [], 'stale', [saveFile]],
  ['saved', ['a'], 'accepted', [saveFile]],
  ['saved and locked', [], 'held', [saveFile, lockFile]],
  ['saved and locked', ['a'], 'accepted', [saveFile, lockFile]],
  ['locked without an overlay entry', ['a'], 'held', [lockFile]],
])(
  'an update of a path that another machine %s, with syncedPaths %j, is %s',
  async (_, syncedPaths, expected, steps) => {
    const team = await openTestTeam();
    for (const step of steps) await step(team);
    await team.ann.updateRef(1, 2, { paths: ['a'], syncedPaths });
    expect(team.ann.takeRefResults()).toEqual([expected]);
  },
);

test.each([
  [['a'], []],
  [[], [{ path: 'a', reason: 'stale' }]],
])(
  'after an update with syncedPaths %j, a concurrent save has the rejections %j',
  async (syncedPaths, rejected) => {
    const { ann, ben } = await openTestTeam();
    await ann.save('a', 1);
    await ann.updateRef(1, 2, { paths: ['a'], syncedPaths, committedEntries: [{ path: 'a', seq: 2 }] });
    await ben.save('a', 2);
    expect(ben.takeMessages('save-ack')).toMatchObject([{ rejected }]);
  },
);

test('`head` lists the changed, removed and committed paths', async () => {
  const { ann, ben } = await openTestTeam();
  const savedPaths = ['synced', 'unsynced', 'reverted', 'saved-again'];
  for (const path of savedPaths) await ann.save(path, 1);
  await ann.save('saved-again', 1);
  const paths = ['synced', 'unsynced', 'saved-again', 'no-entry'];
  await ann.updateRef(1, 2, {
    paths,
    syncedPaths: ['synced', 'saved-again', 'no-entry'],
    committedEntries: savedPaths.map((path) => ({ path, seq: 5 })),
  });
  const removedPaths = ['synced', 'unsynced', 'reverted'];
  expect(ben.takeMessages('head')).toMatchObject([
    { removedPaths, changedPaths: paths, committedPaths: ['synced'] },
  ]);
  expect(ann.takeMessages('head')).toMatchObject([{ removedPaths }]);
});

test.each([
  [true, null, 2, null],
  [true, 1, 2, ['a']],
  [true, 1, 1, []],
  [false, 1, 2, null],
  [false, 1, 1, []],
])('with shared %s, an update from %s to %s has changedPaths %j', async (shared, from, to, expected) => {
  const { addPeer } = await openTestHost({ shared });
  const [ann, ben] = [await addPeer('ann'), await addPeer('ben')];
  await ann.updateRef(null, from);
  await ann.updateRef(from, to, { paths: from === to ? [] : ['a'] });
  expect(ben.takeMessages('head').at(-1).changedPaths).toEqual(expected);
});
