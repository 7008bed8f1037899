import { MAX_MESSAGE_BYTES } from './codec.ts';
import { HEADER_BYTES, LENGTH_BYTES, MAX_FRAME_BYTES, type Stream, STREAMS } from './frames.ts';

export type FrameReadResult =
  /** The messages completed by the frame. They may share its buffer. */
  | { readonly kind: 'messages'; readonly messages: readonly Buffer[] }
  | { readonly kind: 'malformed'; readonly problem: string };

const INVALID_FRAME = { kind: 'malformed', problem: 'it is not a Hive frame' } as const;
const MESSAGE_TOO_LONG = { kind: 'malformed', problem: `it is over ${MAX_MESSAGE_BYTES} bytes` } as const;

/** Reassembles messages from frames. */
export class FrameReader {
  readonly #partialMessages: Partial<Record<Stream, { readonly bytes: Buffer; filled: number }>> = {};

  read(frame: Buffer): FrameReadResult {
    const stream = STREAMS[frame[0] ?? STREAMS.length];
    if (!stream || frame.length > MAX_FRAME_BYTES) return INVALID_FRAME;
    const messages: Buffer[] = [];
    let offset = this.#continueMessage(stream, frame, HEADER_BYTES, messages);
    while (offset < frame.length) {
      if (offset + LENGTH_BYTES > frame.length) return INVALID_FRAME;
      const length = frame.readUInt32BE(offset);
      if (length > MAX_MESSAGE_BYTES) return MESSAGE_TOO_LONG;
      offset += LENGTH_BYTES;
      if (offset + length <= frame.length) {
        messages.push(frame.subarray(offset, (offset += length)));
      } else {
        this.#partialMessages[stream] = { bytes: Buffer.allocUnsafe(length), filled: 0 };
        offset = this.#continueMessage(stream, frame, offset, messages);
      }
    }
    return { kind: 'messages', messages };
  }

  /** Copies from `offset` into the partial message of `stream`, if any. Returns the offset after the copied bytes. */
  #continueMessage(stream: Stream, frame: Buffer, offset: number, messages: Buffer[]): number {
    const message = this.#partialMessages[stream];
    if (!message) return offset;
    const copied = frame.copy(message.bytes, message.filled, offset);
    message.filled += copied;
    if (message.filled === message.bytes.length) {
      messages.push(message.bytes);
      this.#partialMessages[stream] = undefined;
    }
    return offset + copied;
  }
}
