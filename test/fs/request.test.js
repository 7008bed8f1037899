import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ErrnoError } from '../../src/fs/kernel/errno.ts';
import { Request } from '../../src/fs/kernel/request.ts';

const PROPERTY_OPTIONS = { seed: 7, numRuns: 300 };
const request = new Request();
const name = fc.uint8Array({ min: 1, minLength: 1, maxLength: 255 }).map((bytes) => Buffer.from(bytes));

function loadRequest(body, { nodeId = 1, unique = 2n } = {}) {
  request.bytes.fill(0xaa, 0, 2048);
  request.bytes.writeUInt32LE(40 + body.length, 0);
  request.bytes.writeBigUInt64LE(unique, 8);
  request.bytes.writeBigUInt64LE(BigInt(nodeId), 16);
  request.bytes.set(body, 40);
}

test('integers and names round-trip', () => {
  const signed = fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n });
  const property = fc.property(fc.maxSafeNat(), signed, name, name, (nodeId, position, first, second) => {
    const numbers = Buffer.from(new BigInt64Array([BigInt(nodeId), position]).buffer);
    const unique = BigInt.asUintN(64, position);
    loadRequest(Buffer.concat([numbers, first, Buffer.of(0), second, Buffer.of(0)]), { nodeId, unique });
    expect([request.nodeId, request.readUint64(0), request.readInt64(8)]).toEqual([nodeId, nodeId, position]);
    expect(request.unique).toBe(unique);
    expect(Buffer.from(request.readString(16), 'latin1')).toEqual(first);
    expect(Buffer.from(request.readString(17 + first.length), 'latin1')).toEqual(second);
  });
  fc.assert(property, PROPERTY_OPTIONS);
});

test('reading past the end of a truncated request throws instead of returning stale buffer content', () => {
  const property = fc.property(name, (body) => {
    loadRequest(body);
    expect(() => request.readString(0)).toThrow(ErrnoError);
    expect(() => request.readUint32(body.length & ~3)).toThrow(ErrnoError);
  });
  fc.assert(property, PROPERTY_OPTIONS);
});
