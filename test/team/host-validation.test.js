import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { encode } from '../../src/link/codec.ts';
import { connectByInvite } from '../../src/link/connect.ts';
import { FrameWriter } from '../../src/link/frame-writer.ts';
import { startClientHandshake, MAX_BACKLOG_BYTES, createClientChannel } from '../../src/link/handshake.ts';
import { PROTOCOL_VERSION } from '../../src/protocol/messages.ts';
import { createTestEnvironment } from '../support/environment.js';
import { createFakePeer, buildSave } from './support/peer.js';
import { connectToHost, startCaptureProxy } from './support/capture-proxy.js';
import { startServer } from './support/team.js';

let testEnvironment, invite;
beforeAll(async () => {
  testEnvironment = createTestEnvironment({ shared: true });
  ({ invite } = await startServer(testEnvironment));
});
afterAll(() => testEnvironment.close());

async function expectHostStateEmpty() {
  const observer = createFakePeer('witness', connectByInvite(invite));
  expect(await observer.waitForMessage('snapshot')).toMatchObject({
    seq: 0,
    overlay: [],
    locks: [],
    claims: [],
  });
}

const UNSAFE_PATHS = [
  '../x',
  '/etc/x',
  'a/../../x',
  '.git/config',
  'a/.GIT/x',
  'git~1/x',
  '.git /x',
  '.hive/x',
  'a\0b',
];

test.each(UNSAFE_PATHS)('a save, lock or claim of %j is refused', async (path) => {
  const requests = {
    save: { id: 1, baseSequence: 0, saves: [buildSave('fine', 'text'), buildSave(path, 'text')] },
    lock: { id: 1, actor: 'x', paths: [path], burst: false },
    claim: { id: 1, actor: 'x', paths: [path], intent: '', ttlMs: 60_000, wait: false },
  };
  for (const [type, fields] of Object.entries(requests)) {
    const peer = createFakePeer('peer', connectByInvite(invite));
    peer.send(type, fields);
    expect((await peer.waitForMessage('refused')).reason).toContain('leaves the repo or enters .git');
  }
  await expectHostStateEmpty();
});

function buildFrame(encoded) {
  const writer = new FrameWriter();
  writer.add('ordinary', encoded);
  return writer.next('ordinary');
}

test.each([
  ['not a Hive frame', Buffer.from('hi')],
  ['not MessagePack', buildFrame([Buffer.from([0xdf, 0xff])])],
  ['type: Invalid', buildFrame(encode({ type: 'unknown-type' }))],
  ['Too big', buildFrame(encode({ type: 'unlock', paths: Array(1000).fill('a') }))],
  ['must join before', buildFrame(encode({ type: 'delegation-returned' }))],
  ['not a Hive frame', Buffer.alloc(500_000, 3)],
])('an invalid message is rejected with "%s"', async (reason, frame) => {
  const headers = { 'hive-protocol': PROTOCOL_VERSION };
  const socket = new WebSocket('ws://hive/', { headers, createConnection: () => connectToHost(invite) });
  await once(socket, 'open');
  socket.send(frame);
  const [[response]] = await Promise.all([once(socket, 'message'), once(socket, 'close')]);
  expect(String(response)).toContain(reason);
  await expectHostStateEmpty();
});

test.each([
  [PROTOCOL_VERSION + 1, 'this machine'],
  [PROTOCOL_VERSION - 1, 'the host'],
])('a host that speaks protocol %i requires an upgrade on %s', async (version, outdatedSide) => {
  const proxy = await startCaptureProxy(invite, (text) => text.replace(/(?<=hive-protocol: )\d+/, version));
  const { refusal } = await createFakePeer('peer', connectByInvite(invite, proxy.address)).waitForMessage(
    'closed',
  );
  expect(refusal).toContain(`Upgrade Hive on ${outdatedSide}.`);
  await expectHostStateEmpty();
});

test('a machine that pings but does not read is disconnected once its backlog is full', async () => {
  const [stream, channel] = [connectToHost(invite), createClientChannel()];
  startClientHandshake(channel, stream);
  const slow = createFakePeer('slow', channel);
  const busy = createFakePeer('busy', connectByInvite(invite));
  await Promise.all([slow.waitForMessage('snapshot'), busy.waitForMessage('snapshot')]);
  stream.pause();
  const bytes = randomBytes(1024 * 1024);
  const isDropped = () => busy.inbox.some(({ peer }) => peer?.id === 'slow' && !peer.connected);
  let sentBytes = 0;
  for (; !isDropped() && sentBytes < 2 * MAX_BACKLOG_BYTES; sentBytes += bytes.length) {
    slow.send('ping');
    busy.send('signal', { topic: 'output', lease: 'dev', bytes });
    busy.send('ping');
    await busy.waitForMessage('pong');
  }
  expect(sentBytes).toBeGreaterThan(MAX_BACKLOG_BYTES);
  expect(isDropped()).toBe(true);
  await expectHostStateEmpty();
});
