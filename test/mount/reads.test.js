import { expect, test } from 'vitest';
import { ReadTracker } from '../../src/guard/read-tracker.ts';

test('a read of a replaced file marks its reader stale, but not an actor that read the current version', () => {
  const reads = new ReadTracker();
  reads.recordRead('carol', 'a.txt');
  reads.recordOutdatedRead('bob', 'a.txt');
  expect(reads.getStaleness('bob', 'a.txt')).toMatchObject({ kind: 'merge', base: undefined });
  expect(reads.getStaleness('carol', 'a.txt')).toBeUndefined();
});
