import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encode, MAX_MESSAGE_BYTES } from '../../src/link/codec.ts';
import { FrameReader } from '../../src/link/frame-reader.ts';
import { FrameWriter } from '../../src/link/frame-writer.ts';
import { HEADER_BYTES, STREAMS, LENGTH_BYTES, MAX_FRAME_BYTES } from '../../src/link/frames.ts';

const MAX_PAYLOAD_BYTES = MAX_FRAME_BYTES - HEADER_BYTES - LENGTH_BYTES;
const stream = fc.constantFrom(...STREAMS);
const size = fc.oneof(
  fc.nat(20),
  fc.integer({ min: MAX_PAYLOAD_BYTES - 12, max: MAX_PAYLOAD_BYTES + 12 }),
  fc.nat(3 * MAX_PAYLOAD_BYTES),
);

test('messages of any size are reassembled intact, in order within each stream', () => {
  const steps = fc.array(fc.tuple(stream, fc.option(size, { freq: 3 })), { maxLength: 12 });
  const property = fc.property(steps, (plan) => {
    const [writer, reader] = [new FrameWriter(), new FrameReader()];
    const unread = { ordinary: [], bulk: [] };
    const transferFrame = (stream) => {
      for (const bytes of reader.read(writer.next(stream)).messages)
        expect(bytes.equals(unread[stream].shift())).toBe(true);
    };
    for (const [index, [stream, size]] of plan.entries()) {
      if (size === null) {
        if (writer.has(stream)) transferFrame(stream);
        continue;
      }
      const bytes = Buffer.alloc(size, `message ${index}`);
      unread[stream].push(bytes);
      writer.add(stream, [bytes.subarray(0, index), bytes.subarray(index)]);
    }
    for (const stream of STREAMS) while (writer.has(stream)) transferFrame(stream);
    expect(unread).toEqual({ ordinary: [], bulk: [] });
    expect(STREAMS.map((stream) => writer.getBacklogBytes(stream))).toEqual([0, 0]);
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

function buildFrame(...messages) {
  const writer = new FrameWriter();
  for (const message of messages) writer.add('ordinary', [Buffer.from(message)]);
  return writer.next('ordinary');
}

test('reading a corrupt frame never throws or returns bytes from outside the frame', () => {
  const corruptions = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 3 });
  const property = fc.property(corruptions, fc.nat(40), (edits, length) => {
    const fullFrame = buildFrame('one', 'two', 'three');
    for (const [offset, value] of edits) fullFrame[offset % fullFrame.length] = value;
    const frame = fullFrame.subarray(0, length);
    for (const bytes of new FrameReader().read(frame).messages ?? [])
      expect(frame.includes(bytes)).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('a message over MAX_MESSAGE_BYTES is rejected at its first frame', () => {
  const frame = buildFrame('start');
  frame.writeUInt32BE(MAX_MESSAGE_BYTES + 1, HEADER_BYTES);
  expect(new FrameReader().read(frame).problem).toMatch(/is over/);
});

test('the backlog size includes the per-message overhead', () => {
  const writer = new FrameWriter();
  const [pong] = encode({ type: 'pong' });
  for (let count = 0; count < 1000; count++) writer.add('ordinary', [pong]);
  expect(pong.buffer.byteLength).toBe(pong.length);
  expect(writer.getBacklogBytes('ordinary')).toBeGreaterThan(10 * 1000 * pong.length);
});
