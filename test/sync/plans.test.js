import { expect, test } from 'vitest';
import { ABSENT_SNAPSHOT, createSnapshot } from '../../src/core/snapshot.ts';
import { planBranchSync } from '../../src/sync/model/plan-branch-sync.ts';
import { planRead } from '../../src/sync/model/plan-read.ts';
import { planWrite } from '../../src/sync/model/plan-write.ts';

const APPLIED = { synced: { version: 'synced', status: 'applied' } };
const BASELINE = { local: { kind: 'baseline' } };
const STASHED = { baseline: { mayReturn: true } };

// The file is dirty unless its version is "head".
test.each([
  ['a clean file', {}, 'external', 'head', 'matches-head'],
  ['an external edit', {}, 'external', 'new', 'save'],
  ['an edit by Git', {}, 'git', 'new', 'save'],
  ['the synced version', APPLIED, 'external', 'synced', 'unchanged'],
  ['the recorded save', { local: { kind: 'sent', version: 'new' } }, 'mount', 'new', 'unchanged'],
  ['a save that HEAD has', { local: { kind: 'sent', version: 'head' } }, 'git', 'head', 'matches-head'],
  ['a revert of the synced version', APPLIED, 'git', 'head', 'save'],
  [
    'a withheld file that is reverted to HEAD',
    { local: { kind: 'withheld' } },
    'git',
    'head',
    'matches-head',
  ],
  [
    'a withheld file that is reverted to the synced version',
    { ...APPLIED, local: { kind: 'withheld' } },
    'mount',
    'synced',
    'matches-synced',
  ],
  ['a baseline that is saved in the mount', BASELINE, 'mount', 'new', 'save'],
  ['a baseline that is edited externally', BASELINE, 'external', 'new', 'baseline'],
  ['a baseline that a stash restores', STASHED, 'git', 'new', 'baseline'],
  ['a save while a baseline is stashed', STASHED, 'mount', 'new', 'save'],
  ['a file that an interrupted switch left', {}, 'switch', 'new', 'baseline'],
  ['a save that a switch merged', { local: { kind: 'sent', version: 'old' } }, 'switch', 'new', 'save'],
])('planRead classifies %s', (_, state, source, version, expected) => {
  expect(planRead(state, { source, version, isDirty: version !== 'head', headVersion: 'head' })).toBe(
    expected,
  );
});

/** Each letter is a line. Null is an absent file. */
const buildSnapshot = (letters) =>
  letters === null
    ? ABSENT_SNAPSHOT
    : createSnapshot({ mode: '100644', bytes: Buffer.from(letters.replace(/./g, '$&\n')) });

// The columns are the base, the disk and the incoming version. The result is an action, or the written lines.
test.each([
  ['separate changes', 'amz', 'Amz', 'amZ', {}, 'AmZ'],
  ['separate changes in a withheld file', 'amz', 'Amz', 'amZ', { isWithheld: true }, 'AmZ'],
  ['overlapping changes', 'amz', 'aMz', 'aNz', {}, 'conflict'],
  ['equal changes', 'amz', 'aMz', 'aMz', {}, 'aMz'],
  [
    'a version that is built on the disk',
    'amz',
    'aMz',
    'aNz',
    { incomingBase: buildSnapshot('aMz').version },
    'aNz',
  ],
  ['a base that is no longer stored', 'amz', 'Amz', 'amZ', { base: undefined }, 'conflict'],
  ['a delete of a changed file', 'amz', 'Amz', null, {}, 'conflict'],
  ['a change of a deleted file', 'amz', null, 'amZ', {}, 'conflict'],
  ['two new files', null, 'a', 'b', {}, 'conflict'],
  ['a new file at the path of a private file', null, 'a', 'b', { isWithheld: true }, 'block'],
  ['a package lock file', 'amz', 'Amz', 'amZ', { path: 'package-lock.json' }, 'conflict'],
  ['a binary file', 'a\0z', 'A\0z', 'a\0Z', {}, 'conflict'],
])('planWrite decides %s', (_, base, disk, incoming, fields, expected) => {
  const inputs = {
    path: 'a.txt',
    base: buildSnapshot(base).content,
    disk: buildSnapshot(disk),
    incoming: buildSnapshot(incoming),
    incomingBase: null,
    isWithheld: false,
    ...fields,
  };
  expect(planWrite(inputs)).toMatchObject(
    ['conflict', 'block'].includes(expected)
      ? { action: expected }
      : { action: 'write', snapshot: { version: buildSnapshot(expected).version } },
  );
});

const buildLastSynced = (commit, isInLocal, isInHost) => ({ commit, isInLocal, isInHost });

test.each(
  [
    ['a new member is behind', 'local', undefined, 'follow'],
    ['a new member is ahead', 'host', undefined, 'publish'],
    ['a new member has diverged', 'base', undefined, 'merge', 'base'],
    ['the histories are unrelated', null, undefined, 'diverge'],
    ['the host committed', 'local', buildLastSynced('local', true, true), 'follow'],
    ['the host was reset', 'host', buildLastSynced('local', true, false), 'follow'],
    ['this side committed', 'host', buildLastSynced('host', true, true), 'publish'],
    ['this side was reset', 'local', buildLastSynced('host', false, true), 'replace'],
    ['both committed', 'synced', buildLastSynced('synced', true, true), 'merge', 'synced'],
    [
      'the host rewrote, and this side committed',
      'base',
      buildLastSynced('synced', true, false),
      'rebase-local',
      'synced',
    ],
    [
      'this side rewrote, and the host committed',
      'base',
      buildLastSynced('synced', false, true),
      'rebase-host',
      'synced',
    ],
    ['both rewrote', 'base', buildLastSynced('synced', false, false), 'diverge'],
  ].map(([name, mergeBase, lastSynced, action, base]) => [name, { mergeBase, lastSynced }, { action, base }]),
)('planBranchSync: %s', (_, comparison, expected) => {
  expect(planBranchSync({ local: 'local', host: 'host', ...comparison })).toEqual(expected);
});
