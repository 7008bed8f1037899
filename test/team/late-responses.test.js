// These event orderings last too briefly to reproduce on real mounts.
import { expect, test } from 'vitest';
import { BranchSync } from '../../src/sync/branch/branch-sync.ts';

test.each([
  ['main', { main: 'accepted' }],
  ['topic', {}],
])(
  'the response to a ref update on main affects no other branch, with %s checked out',
  (branch, expected) => {
    const tables = { lastSyncedHeads: new Map(), metadata: new Map([['', { branch }]]) };
    new BranchSync({
      tables,
      host: { branch: 'main' },
      repoState: { branch, head: 'local' },
      branchState: { status: { kind: 'unreconciled' } },
    }).handleOwnHead('accepted');
    expect(Object.fromEntries(tables.lastSyncedHeads)).toEqual(expected);
  },
);
