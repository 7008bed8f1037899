import { MAX_CAPTURE_BYTES } from '../../core/limits.ts';

const EMPTY_BUFFER = Buffer.alloc(0);

/**
 * A copy of the sequential writes to an initially empty file. RELEASE is asynchronous to `close`, so an external
 * change may have replaced the saved content by the time it arrives.
 */
export class WriteBuffer {
  private buffer = EMPTY_BUFFER;
  private length = 0;

  /** Returns false if the buffer no longer holds the entire file. A null `offset` means an append. */
  append(offset: number | null, source: Buffer, byteCount: number): boolean {
    const end = this.length + byteCount;
    if ((offset !== null && offset !== this.length) || end > MAX_CAPTURE_BYTES) return false;
    if (end > this.buffer.length) {
      const grown = Buffer.allocUnsafeSlow(Math.max(end, 2 * this.length));
      grown.set(this.buffer);
      this.buffer = grown;
    }
    source.copy(this.buffer, this.length, 0, byteCount);
    this.length = end;
    return true;
  }

  /** Has no spare capacity, which would be copied when the array is posted to another thread. */
  get bytes(): Uint8Array {
    return this.length === this.buffer.length
      ? this.buffer
      : new Uint8Array(this.buffer.subarray(0, this.length));
  }
}
