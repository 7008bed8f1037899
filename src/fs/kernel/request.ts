import { ERRNO, getErrnoError } from './errno.ts';
import { MAX_TRANSFER_BYTES, UINT32_RANGE } from './protocol.ts';

const HEADER_BYTES = 40;
const WRITE_IN_BYTES = 40;

/** The current request, in one reused buffer. Each `offset` is in bytes from the end of the header. */
export class Request {
  readonly bytes = Buffer.alloc(MAX_TRANSFER_BYTES + 8192);
  /** The data of a WRITE request. */
  readonly payload = this.bytes.subarray(HEADER_BYTES + WRITE_IN_BYTES);
  readonly words = new Uint32Array(this.bytes.buffer);
  /** Preserved when a deferred request is retried. */
  firstArrivedAt: number | undefined;

  get length(): number {
    return this.words[0]!;
  }

  get opcode(): number {
    return this.words[1]!;
  }

  get unique(): bigint {
    return this.bytes.readBigUInt64LE(8);
  }

  get nodeId(): number {
    return this.words[4]! + this.words[5]! * UINT32_RANGE;
  }

  get tid(): number {
    return this.words[8]!;
  }

  readUint32(offset: number): number {
    if (HEADER_BYTES + offset + 4 > this.length) throw getErrnoError(ERRNO.EINVAL);
    return this.words[(HEADER_BYTES + offset) >> 2]!;
  }

  /** Exact up to 2^53, which is enough for ids, sizes and file offsets. */
  readUint64(offset: number): number {
    return this.readUint32(offset) + this.readUint32(offset + 4) * UINT32_RANGE;
  }

  readInt64(offset: number): bigint {
    return (BigInt(this.readUint32(offset + 4) | 0) << 32n) | BigInt(this.readUint32(offset));
  }

  /** Reads a NUL-terminated byte string. */
  readString(offset: number): string {
    const start = HEADER_BYTES + offset;
    let end = start;
    while (end < this.length && this.bytes[end] !== 0) end++;
    if (end >= this.length) throw getErrnoError(ERRNO.EINVAL);
    return this.bytes.toString('latin1', start, end);
  }

  copy(): Buffer {
    return Buffer.from(this.bytes.subarray(0, this.length));
  }
}
