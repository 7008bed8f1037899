import { randomUUID } from 'node:crypto';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { connectInMemory } from '../../src/link/in-memory.ts';
import { HOST_TIMEOUT_MS, MACHINE_TIMEOUT_MS } from '../../src/protocol/channel.ts';
import { Host } from '../../src/server/host.ts';
import { MemoryStore } from '../support/memory-store.js';
import { createFakePeer, buildSave } from './support/peer.js';

let host, now, timers;
const clock = {
  now: () => now,
  after(delayMs, run) {
    const timer = { dueAt: now + delayMs, run };
    timers.add(timer);
    return () => timers.delete(timer);
  },
};
const joinPeer = (name) =>
  createFakePeer(
    name,
    connectInMemory((channel) => host.accept(channel)),
  );
const getMessageTypes = ({ inbox }) => inbox.map(({ type }) => type);

/** Advances the host's clock by `durationMs` in 500 ms steps. Each of `activePeers` pings at every step. */
async function advanceClock(durationMs, activePeers) {
  for (const end = now + durationMs; now < end;) {
    now += 500;
    for (const timer of [...timers]) if (timer.dueAt <= now && timers.delete(timer)) timer.run();
    for (const peer of activePeers) peer.send('ping');
    for (const peer of activePeers) await peer.waitForMessage('pong');
  }
}

async function joinTwoPeers() {
  const ann = joinPeer('ann');
  await ann.waitForMessage('delegation-granted');
  const ben = joinPeer('ben');
  await ann.waitForMessage('recall');
  return [ann, ben];
}

beforeEach(async () => {
  [now, timers] = [1000, new Set()];
  const validateRefUpdate = async () => null;
  host = await Host.open({
    store: new MemoryStore(),
    clock,
    validateRefUpdate,
    newId: randomUUID,
    shared: true,
  });
});
afterEach(() => host.close());

test('a machine that times out loses its locks and overlay entries, and keeps its claim until that expires', async () => {
  const [ann, ben] = await joinTwoPeers();
  ann.send('delegation-returned');
  ann.send('save', { id: 1, baseSequence: 0, saves: [{ ...buildSave('a', 'text'), lock: true }] });
  ann.send('claim', {
    id: 2,
    actor: 'x',
    paths: ['b'],
    intent: '',
    ttlMs: 2 * MACHINE_TIMEOUT_MS,
    wait: false,
  });
  await ann.waitForMessage('granted');
  ben.send('claim', { id: 1, actor: 'y', paths: ['b'], intent: '', ttlMs: 1000, wait: true });
  await advanceClock(MACHINE_TIMEOUT_MS - 500, [ben]);
  expect(getMessageTypes(ben)).not.toContain('unlocked');
  await advanceClock(500, [ben]);
  expect(await ben.waitForMessage('unlocked')).toMatchObject({ paths: ['a'] });
  expect(await ben.waitForMessage('commit-reassigned')).toMatchObject({
    paths: ['a'],
    committerMachine: 'ben',
  });
  await advanceClock(MACHINE_TIMEOUT_MS - 500, [ben]);
  expect(getMessageTypes(ben)).not.toContain('granted');
  await advanceClock(500, [ben]);
  expect(await ben.waitForMessage('granted')).toMatchObject({ id: 1 });
});

test('a machine that does not return its lock delegation is disconnected, so that others can lock', async () => {
  const [ann, ben] = await joinTwoPeers();
  ben.send('lock', { id: 1, actor: 'y', paths: ['a'], burst: false });
  await advanceClock(HOST_TIMEOUT_MS, [ann, ben]);
  expect(getMessageTypes(ben)).not.toContain('granted');
  await advanceClock(500, [ben]);
  await ann.waitForMessage('closed');
  expect(await ben.waitForMessage('granted')).toMatchObject({ id: 1 });
});

test('a fetch is relayed to the next machine when one times out', async () => {
  const [ann, ben] = await joinTwoPeers();
  ann.send('delegation-returned');
  const cat = joinPeer('cat');
  const want = 'a'.repeat(40);
  cat.send('fetch', { want, haves: [] });
  await ann.waitForMessage('fetch');
  await advanceClock(MACHINE_TIMEOUT_MS, [ben, cat]);
  await ben.waitForMessage('fetch');
  ben.send('packs', { want, packs: [Buffer.from('pack')] });
  expect(String((await cat.waitForMessage('packs')).packs)).toBe('pack');
});

test('a branch with no connected machine drops its change index, and rejects a save with an older base sequence', async () => {
  const ann = joinPeer('ann');
  ann.send('save', { id: 1, baseSequence: 0, saves: [buildSave('a', 'text')] });
  await ann.waitForMessage('save-ack');
  await advanceClock(MACHINE_TIMEOUT_MS, []);
  const ben = joinPeer('ben');
  const { seq } = await ben.waitForMessage('snapshot');
  ben.send('save', { id: 1, baseSequence: 0, saves: [buildSave('b', 'text')] });
  expect(await ben.waitForMessage('save-ack')).toMatchObject({ rejected: [{ path: 'b', reason: 'stale' }] });
  ben.send('save', { id: 2, baseSequence: seq, saves: [buildSave('b', 'text')] });
  expect(await ben.waitForMessage('save-ack')).toMatchObject({ rejected: [] });
});
