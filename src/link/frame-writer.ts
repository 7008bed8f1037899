import Denque from 'denque';
import { type Encoded, getEncodedLength } from './codec.ts';
import { HEADER_BYTES, LENGTH_BYTES, MAX_FRAME_BYTES, type Stream, STREAMS } from './frames.ts';

/** The memory overhead of a queued message. Without it, tiny messages could far exceed the backlog limit. */
const MESSAGE_OVERHEAD_BYTES = 300;

/** Packs queued messages into frames. */
export class FrameWriter {
  readonly #queues = { ordinary: new MessageQueue(), bulk: new MessageQueue() };

  add(stream: Stream, message: Encoded): void {
    this.#queues[stream].add(message);
  }

  has(stream: Stream): boolean {
    return this.#queues[stream].bytes > 0;
  }

  /** Returns the memory used by the queue of `stream`, excluding its largest message. */
  getBacklogBytes(stream: Stream): number {
    const { bytes, count, largestMessageBytes } = this.#queues[stream];
    return bytes + count * MESSAGE_OVERHEAD_BYTES - largestMessageBytes;
  }

  next(stream: Stream): Buffer {
    const queue = this.#queues[stream];
    const frame = Buffer.allocUnsafe(Math.min(HEADER_BYTES + queue.bytes, MAX_FRAME_BYTES));
    frame[0] = STREAMS.indexOf(stream);
    const end = queue.drainInto(frame, HEADER_BYTES);
    return end === frame.length ? frame : frame.subarray(0, end);
  }
}

class MessageQueue {
  /** Includes the length prefixes. */
  bytes = 0;
  /** The maximum since the queue was last empty. */
  largestMessageBytes = 0;
  readonly #messages = new Denque<Encoded>();
  /** The chunks that did not fit in the previous frame. */
  #remainder: Uint8Array[] = [];

  get count(): number {
    return this.#messages.length;
  }

  add(message: Encoded): void {
    this.#messages.push(message);
    const length = getEncodedLength(message);
    this.bytes += LENGTH_BYTES + length;
    this.largestMessageBytes = Math.max(this.largestMessageBytes, length);
  }

  /** Fills `frame` from offset `start`, and returns the end offset. */
  drainInto(frame: Buffer, start: number): number {
    let offset = this.#copyChunks(this.#remainder.splice(0), frame, start);
    while (offset + LENGTH_BYTES <= frame.length) {
      const message = this.#messages.shift()!;
      offset = this.#copyChunks(message, frame, frame.writeUInt32BE(getEncodedLength(message), offset));
    }
    this.bytes -= offset - start;
    if (this.bytes === 0) this.largestMessageBytes = 0;
    return offset;
  }

  #copyChunks(chunks: Encoded, frame: Buffer, offset: number): number {
    for (const chunk of chunks) {
      const freeBytes = frame.length - offset;
      if (chunk.length > freeBytes) this.#remainder.push(chunk.subarray(freeBytes));
      frame.set(chunk.length > freeBytes ? chunk.subarray(0, freeBytes) : chunk, offset);
      offset += Math.min(chunk.length, freeBytes);
    }
    return offset;
  }
}
