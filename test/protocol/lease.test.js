import { expect, test } from 'vitest';
import { findClaimConflict, getLeasePath } from '../../src/protocol/lease.ts';

test.each([
  ['src', 'ann', 'y', 'src/a', true],
  ['src/a', 'ben', 'x', '', true],
  ['src', 'ann', 'x', 'src/a', false],
  ['src', 'ben', 'x', 'src2', false],
  ['', 'ben', 'x', getLeasePath('dev'), false],
  [getLeasePath('dev'), 'ben', 'x', getLeasePath('dev'), true],
])(
  'a hold on %j by %s/%s conflicts with a claim on %j by ann/x: %s',
  (path, machine, actor, claimedPath, expected) => {
    const hold = { machine, actor, path };
    expect(findClaimConflict([hold], { machine: 'ann', actor: 'x' }, [claimedPath])).toBe(
      expected ? hold : undefined,
    );
  },
);
