import { expect, test } from 'vitest';
import { createSnapshot } from '../../src/core/snapshot.ts';
import { planMergeCorrection } from '../../src/sync/model/plan-merge-correction.ts';

/** Each letter is a line. */
const buildSnapshot = (letters) =>
  createSnapshot({ mode: '100644', bytes: Buffer.from(letters.replace(/./g, '$&\n')) });

// Both heads descend from "amz". The columns are the shared save, HEAD here, the host's head and Git's merge.
test.each([
  [
    'both changed the save, and Git merges it correctly',
    'in-both',
    'amnz',
    'Amnz',
    'amnZ',
    'AmnZ',
    'no-overlap',
  ],
  ['the host removed a line that both had', 'in-both', 'amnz', 'Amnz', 'amz', 'Amnz', 'merge-again'],
  ['this side removed a line that both had', 'in-both', 'amnz', 'amz', 'amnZ', 'amnZ', 'merge-again'],
  ['only the host changed the save', 'in-both', 'aMz', 'aMz', 'aNz', 'overlap', 'no-overlap'],
  ['only this side changed the save', 'in-both', 'aMz', 'aNz', 'aMz', 'overlap', 'merge-again'],
  ['both changed the saved line', 'in-both', 'aMz', 'aNz', 'aOz', 'overlap', 'none'],
  ['one changed the saved line, one removed it', 'in-both', 'amnz', 'amNz', 'amz', 'amNz', 'merge-again'],
  ['the merge holds the newest save', 'in-head', 'aMz', 'aMz', 'amz', 'aMz', 'none'],
  ['the host committed an older save', 'in-head', 'aMz', 'aMz', 'amnz', 'aMnz', 'commit-again'],
  ['HEAD holds a save that the host has superseded', 'in-host', 'Amz', 'amnz', 'Amz', 'Amnz', 'take-host'],
  ['the host has a later change', 'in-host', 'Amz', 'amnz', 'AmZ', 'AmnZ', 'none'],
  ['a shared save overlaps', 'shared', 'aMz', 'aMz', 'aNz', 'overlap', 'commit-again'],
  ['a later change of this side overlaps', 'shared', 'aMz', 'aOz', 'aNz', 'overlap', 'none'],
  ['a shared save merges', 'shared', 'Amz', 'Amz', 'amZ', 'AmZ', 'none'],
])('%s', (_, stage, saved, ours, theirs, merged, expected) => {
  const hasOverlap = merged === 'overlap';
  const merge = {
    ours: buildSnapshot(ours),
    theirs: buildSnapshot(theirs),
    merged: buildSnapshot(hasOverlap ? theirs : merged),
    hasOverlap,
  };
  expect(planMergeCorrection('a.txt', { stage, ...buildSnapshot(saved) }, merge)).toBe(expected);
});
