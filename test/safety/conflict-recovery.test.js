import { expect, test } from 'vitest';
import { ConflictStore } from '../../src/sync/conflicts/conflict-store.ts';

const buildContent = (text) => ({ mode: '100644', bytes: Buffer.from(text) });
const VERSIONS = { base: buildContent('one\n'), late: buildContent('one\nBOB\n') };

/** Simulates a crash between storing a conflicting save and overwriting its file. */
function createInterruptedConflict(read) {
  const tables = { conflicts: new Map([['id', { path: 'a', actor: 'bob', version: 'late', base: 'base' }]]) };
  const conflicts = new ConflictStore({
    tables,
    contents: { store() {}, load: async (version) => VERSIONS[version] },
    files: { read: () => read(storeAgain).then(() => ({ version: 'late' })) },
    clock: { now: () => 0 },
    tableStore: { flush() {} },
  });
  const storeAgain = () => conflicts.prepare({ path: 'a', actor: 'bob', snapshot: { version: 'late' } });
  const isRetainedAfterRedo = () =>
    conflicts.dropRedone('bob', 'a', 'late').then(() => tables.conflicts.has('id'));
  return { conflicts, storeAgain, isRetainedAfterRedo };
}

test('a conflict that a crash interrupted is dropped while the file still contains its save', async () => {
  expect(await createInterruptedConflict(async () => {}).isRetainedAfterRedo()).toBe(false);
});

test('the conflict is retained once the file is about to be overwritten again', async () => {
  const { storeAgain, isRetainedAfterRedo } = createInterruptedConflict(async () => {});
  await storeAgain();
  expect(await isRetainedAfterRedo()).toBe(true);
});

test('the conflict is retained if the file is overwritten just after it was read', async () => {
  const { conflicts, isRetainedAfterRedo } = createInterruptedConflict(async (storeAgain) =>
    conflicts.confirm(await storeAgain()),
  );
  expect(await isRetainedAfterRedo()).toBe(true);
});
