import { describe, expect, test } from 'vitest';
import {
  COMMIT_LEASE_TTL_MS,
  MAX_COMMIT_LEASE_MS,
  RESERVATION_DELAY_MS,
} from '../../src/server/commit-lease-queue.ts';
import { MAX_LOCK_DEFERRAL_MS } from '../../src/server/deferred-locks.ts';
import { openTestTeam } from './test-host.js';

const GRANT = 'commit-lease-granted';

/** Returns the recipient of each grant since the last call. */
function takeGrants({ ann, ben, cat }) {
  return [ann, ben, cat].flatMap((peer) => peer.takeMessages(GRANT).map(() => peer.name));
}

const takeLockResults = (peer) => peer.takeTypes('granted', 'denied');

/** Ann holds the lease for `paths`, and Ben waits. */
async function openWithWaiter(...paths) {
  const team = await openTestTeam();
  await team.ann.acquireLease(...paths);
  await team.ben.acquireLease();
  expect(takeGrants(team)).toEqual(['ann']);
  return team;
}

async function renewLeaseFor(team, peer, durationMs, ...paths) {
  for (let elapsedMs = 0; elapsedMs < durationMs; elapsedMs += 5000) {
    await peer.acquireLease(...paths);
    await team.advanceClock(Math.min(5000, durationMs - elapsedMs));
  }
}

describe('granting', () => {
  test('is FIFO, and a repeated request neither loses its position nor is granted twice', async () => {
    const team = await openWithWaiter();
    const { ann, ben, cat } = team;
    for (const peer of [cat, ben, ann]) await peer.acquireLease();
    expect(takeGrants(team)).toEqual([]);
    await ann.releaseLease();
    expect(takeGrants(team)).toEqual(['ben']);
    await ben.releaseLease();
    expect(takeGrants(team)).toEqual(['cat']);
  });

  test('skips a cancelled request', async () => {
    const team = await openWithWaiter();
    await team.cat.acquireLease();
    await team.ben.releaseLease();
    await team.ann.releaseLease();
    expect(takeGrants(team)).toEqual(['cat']);
  });

  const lockFile = ({ ben }) => ben.lock('d/a');
  const claimDirectory = ({ ben }) => ben.claim('d');
  test.each([
    ['an unlock', lockFile, ({ ben }) => ben.unlock('d/a')],
    [
      'a forced release',
      lockFile,
      ({ cat }) => cat.send('release', { actor: 'y', paths: ['d'], force: true }),
    ],
    ['the lock holder leaves', lockFile, ({ ben }) => ben.send('leave')],
    ['its paths are replaced', lockFile, ({ ann }) => ann.acquireLease('b')],
    ['a claim is released', claimDirectory, ({ ben }) => ben.releaseClaims()],
    ['a claim expires', claimDirectory, (team) => team.advanceClock(60_000)],
  ])('skips a request for a held path until %s', async (_, holdPath, unblock) => {
    const team = await openTestTeam();
    await holdPath(team);
    await team.ann.acquireLease('d/a');
    await team.cat.acquireLease();
    await team.cat.releaseLease();
    expect(takeGrants(team)).toEqual(['cat']);
    await unblock(team);
    expect(takeGrants(team)).toEqual(['ann']);
  });

  test("ignores the requester's own locks, and leases on other branches", async () => {
    const team = await openTestTeam();
    await team.ben.join('other');
    await team.ben.acquireLease();
    await team.ann.lock('a');
    await team.ann.acquireLease('a');
    expect(takeGrants(team)).toEqual(['ann', 'ben']);
  });
});

describe('the lease', () => {
  test.each(
    [
      ['a release', ({ ann }) => ann.releaseLease(), ['ben']],
      ['a disconnect', ({ ann }) => ann.disconnect(), ['ben']],
      ['a branch change', ({ ann }) => ann.join('other'), ['ben']],
      ['an accepted update', ({ ann }) => ann.updateRef(1, 2), ['ben']],
      ['a rejected update', ({ ann }) => ann.updateRef(0, 2), ['ben']],
      ['an invalid update', ({ ann }) => ann.updateRef(1, 2, { pack: undefined }), ['ben']],
      ['its TTL', (team) => team.advanceClock(COMMIT_LEASE_TTL_MS), ['ben']],
      ['the maximum duration', (team) => renewLeaseFor(team, team.ann, MAX_COMMIT_LEASE_MS), ['ben']],
      ['less than its TTL', (team) => team.advanceClock(COMMIT_LEASE_TTL_MS - 1), []],
      ['less than the maximum', (team) => renewLeaseFor(team, team.ann, MAX_COMMIT_LEASE_MS - 1), []],
      ['an update that does not move the head', ({ ann }) => ann.updateRef(1, 1), []],
      ["another machine's release", ({ cat }) => cat.releaseLease(), []],
      ["another machine's update", ({ cat }) => cat.updateRef(1, 2), []],
    ].map(([name, act, expected]) => [name, expected, act]),
  )('after %s is granted to %j', async (_, expected, act) => {
    const team = await openWithWaiter();
    await act(team);
    expect(takeGrants(team)).toEqual(expected);
  });

  test('exceeds the maximum duration only until another machine waits', async () => {
    const team = await openTestTeam();
    await renewLeaseFor(team, team.ann, MAX_COMMIT_LEASE_MS + 10_000);
    expect(takeGrants(team)).toEqual(['ann']);
    await team.ben.acquireLease();
    await team.advanceClock(1);
    expect(takeGrants(team)).toEqual(['ben']);
  });

  test('does not expire during verification, and the next holder receives the head first', async () => {
    const team = await openWithWaiter();
    const finishVerification = team.pauseVerification();
    await team.ann.updateRef(1, 2);
    await team.advanceClock(2 * COMMIT_LEASE_TTL_MS);
    await finishVerification();
    expect(team.ann.takeRefResults()).toEqual(['accepted']);
    expect(team.ben.takeTypes('head', GRANT)).toEqual(['head', GRANT]);
  });

  test('leaves no timer after the host closes', async () => {
    const team = await openWithWaiter('a');
    await team.cat.lock('a');
    await team.host.close();
    expect(team.timers.size).toBe(0);
  });
});

describe('an update by a non-holder', () => {
  test('is rejected if it moves the head, and its request stays queued', async () => {
    const team = await openWithWaiter();
    await team.ben.updateRef(1, 2);
    await team.ben.updateRef(1, 1);
    expect(team.ben.takeRefResults()).toEqual(['moved', 'accepted']);
    await team.ann.releaseLease();
    expect(takeGrants(team)).toEqual(['ben']);
  });

  test('is accepted if nobody holds the lease, and removes its request', async () => {
    const team = await openTestTeam();
    await team.ben.lock('a');
    await team.ann.acquireLease('a');
    await team.ann.updateRef(1, 2);
    await team.ben.unlock('a');
    expect([team.ann.takeRefResults(), takeGrants(team)]).toEqual([['accepted'], []]);
  });

  test('is rejected if the lease is granted during its verification', async () => {
    const { ann, ben, pauseVerification } = await openTestTeam();
    const finishVerification = pauseVerification();
    await ann.updateRef(1, 2);
    await ben.acquireLease();
    await ben.updateRef(1, 3);
    await finishVerification();
    expect([ann.takeRefResults(), ben.takeRefResults()]).toEqual([['moved'], ['accepted']]);
  });
});

describe('a lock request', () => {
  test.each([
    ['ben', 'd/a', []],
    ['ben', 'd', []],
    ['ben', 'd/b', ['granted']],
    ['ann', 'd/a', ['granted']],
  ])("by %s for %s during Ann's lease for d/a is answered with %j", async (name, path, expected) => {
    const team = await openWithWaiter('d/a');
    await team[name].lock(path);
    expect(takeLockResults(team[name])).toEqual(expected);
  });

  test.each([
    ['a release', ['granted'], ({ ann }) => ann.releaseLease()],
    ['an update', ['granted'], ({ ann }) => ann.updateRef(1, 2, { paths: ['a'] })],
    ['a change of paths', ['granted'], ({ ann }) => ann.acquireLease('b')],
    ['its timeout', ['granted'], (team) => team.advanceClock(MAX_LOCK_DEFERRAL_MS)],
    ['less than its timeout', [], (team) => team.advanceClock(MAX_LOCK_DEFERRAL_MS - 1)],
    ['a branch change', ['granted'], ({ cat }) => cat.join('other')],
    ['a conflicting lock', ['denied'], ({ ann }) => ann.lock('a').then(() => ann.releaseLease())],
  ])('that is deferred is answered after %s with %j', async (_, expected, act) => {
    const team = await openWithWaiter('a');
    await team.cat.lock('a');
    await act(team);
    expect(takeLockResults(team.cat)).toEqual(expected);
  });

  test('that is deferred is dropped when its session ends', async () => {
    const { ann, ben, cat, advanceClock } = await openWithWaiter('a');
    await cat.lock('a');
    await cat.disconnect();
    await ann.releaseLease();
    await advanceClock(MAX_LOCK_DEFERRAL_MS);
    expect(ben.takeMessages('locked')).toEqual([]);
  });

  test('that is deferred does not delay later requests of its session', async () => {
    const { ben, cat } = await openWithWaiter('a');
    await cat.lock('a');
    await cat.lock('b');
    await cat.unlock('b');
    expect(ben.takeMessages('locked', 'unlocked')).toMatchObject([
      { locks: [{ path: 'b' }] },
      { paths: ['b'] },
    ]);
  });

  test.each([
    [RESERVATION_DELAY_MS, 'lock', ['granted']],
    [RESERVATION_DELAY_MS + 1, 'lock', []],
    [RESERVATION_DELAY_MS + 1, 'claim', ['granted']],
  ])(
    'after a lease request has waited %i ms for a %s is answered with %j',
    async (waitMs, hold, expected) => {
      const { ann, ben, cat, advanceClock } = await openTestTeam();
      await ben[hold]('a');
      await ann.acquireLease('a', 'b');
      await advanceClock(waitMs);
      await cat.lock('b');
      expect(takeLockResults(cat)).toEqual(expected);
    },
  );

  test('cannot starve a commit by always holding one of its paths', async () => {
    const team = await openTestTeam();
    const { ann, ben } = team;
    await ben.lock('a');
    await ann.acquireLease('a', 'b');
    let [heldPath, nextPath] = ['a', 'b'];
    for (let round = 0; round < 4; round++) {
      expect(takeGrants(team)).toEqual([]);
      await team.advanceClock(600);
      await ben.lock(nextPath);
      await ben.unlock(heldPath);
      [heldPath, nextPath] = [nextPath, heldPath];
    }
    expect([takeGrants(team), takeLockResults(ben).length]).toEqual([['ann'], 4]);
    await ann.updateRef(1, 2, { paths: ['a', 'b'] });
    expect([ann.takeRefResults(), takeLockResults(ben)]).toEqual([['accepted'], ['granted']]);
  });
});

describe("another machine's delegation", () => {
  async function openWithDelegation() {
    const team = await openTestTeam();
    team.ben.returnsDelegation = false;
    await team.ben.lock('z', true);
    expect(team.ben.takeMessages('delegation-granted')).toHaveLength(1);
    return team;
  }

  test('is not recalled for a request without paths', async () => {
    const team = await openWithDelegation();
    await team.ann.acquireLease();
    expect([takeGrants(team), team.ben.takeTypes('recall')]).toEqual([['ann'], []]);
  });

  test.each([
    ['a', []],
    ['b', ['ann']],
  ])('is returned before a request with paths is evaluated (lock on %s)', async (path, expected) => {
    const team = await openWithDelegation();
    await team.ann.acquireLease('a');
    expect([takeGrants(team), team.ben.takeTypes('recall')]).toEqual([[], ['recall']]);
    await team.ben.send('locks-acquired', { actor: 'x', paths: [path] });
    await team.ben.send('delegation-returned');
    expect(takeGrants(team)).toEqual(expected);
  });

  test.each([
    [[], 1],
    [['a'], 0],
    [['locked'], 0],
  ])('during a request for %j is granted %i times', async (paths, expectedCount) => {
    const { ann, ben } = await openTestTeam();
    await ben.lock('locked');
    await ann.acquireLease(...paths);
    await ben.lock('z', true);
    expect(ben.takeMessages('delegation-granted')).toHaveLength(expectedCount);
  });
});
