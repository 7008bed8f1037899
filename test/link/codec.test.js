import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decode, encode } from '../../src/link/codec.ts';
import { machineMessage } from '../../src/protocol/messages.ts';

test('corrupt bytes decode to a valid message or an error, and do not affect later messages', () => {
  const message = { type: 'lock', id: 1, actor: 'a', paths: ['src/\xff'], burst: false };
  const corruptions = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 6 });
  const property = fc.property(corruptions, (edits) => {
    const bytes = Buffer.concat(encode(message));
    for (const [offset, value] of edits) bytes[offset % bytes.length] = value;
    const decoded = decode(machineMessage, bytes);
    expect('problem' in decoded || machineMessage.safeParse(decoded.message).success).toBe(true);
    expect(decode(machineMessage, Buffer.concat(encode(message)))).toEqual({ message });
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

test('a large blob is encoded without a copy, and round-trips', () => {
  const [blob, bytes] = ['0123456789abcdef-2000000', Buffer.alloc(2_000_000, 'content')];
  const encoded = encode({ type: 'blob', blob, bytes });
  expect(encoded.at(-1) === bytes).toBe(true);
  const { message } = decode(machineMessage, Buffer.concat(encoded));
  expect([message.blob, bytes.equals(message.bytes)]).toEqual([blob, true]);
});
