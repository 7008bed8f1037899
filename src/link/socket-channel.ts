import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';
import type { Channel, ChannelListener } from '../protocol/channel.ts';
import { decode, encode, getEncodedLength, MAX_MESSAGE_BYTES, type Schema } from './codec.ts';
import { FrameReader } from './frame-reader.ts';
import { FrameWriter } from './frame-writer.ts';
import type { Stream } from './frames.ts';
import { WriteRateLimiter } from './write-rate-limiter.ts';

/** Ordinary frames are written until the socket's `bufferedAmount` reaches this value. */
const WINDOW_BYTES = 256 * 1024;
const CLOSE_TIMEOUT_MS = 1000;

/** Shared by all channels, since they run on one thread. */
const rateLimiter = new WriteRateLimiter();

export interface ChannelOptions<Out, In> {
  readonly schema: Schema<In>;
  /** The channel ends if a stream's send backlog exceeds this value. */
  readonly maxBacklogBytes: number;
  /** Builds the final message for a peer that sent a malformed one. */
  readonly buildRejection?: (problem: string) => Out;
}

/** A Channel over a WebSocket. Outgoing messages are queued until `attach` supplies the socket. */
export class SocketChannel<Out extends object, In> implements Channel<Out, In> {
  /** Called when the channel ends, with or without a socket. */
  onEnd: () => void = () => {};
  readonly #options: ChannelOptions<Out, In>;
  #writer = new FrameWriter();
  readonly #reader = new FrameReader();
  #listener: ChannelListener<In> | undefined;
  #connection: { readonly socket: WebSocket; readonly stream: Duplex } | undefined;
  #state: 'open' | 'closing' | 'ended' = 'open';
  #isFlushScheduled = false;
  #isBlocked = false;
  readonly #drainWaiters: (() => void)[] = [];

  constructor(options: ChannelOptions<Out, In>) {
    this.#options = options;
  }

  /** `stream` is the transport underlying `socket`. */
  attach(socket: WebSocket, stream: Duplex): void {
    socket.on('error', () => this.end());
    socket.on('close', () => this.end());
    if (this.#state !== 'open') return socket.terminate();
    this.#connection = { socket, stream };
    socket.on('message', (frame: Buffer) => this.#receive(frame));
    this.#flush();
  }

  listen(listener: ChannelListener<In>): void {
    this.#listener = listener;
  }

  send(message: Out): void {
    if (this.#enqueue('ordinary', message)) this.#scheduleFlush();
  }

  sendBatched(message: Out): void {
    if (this.#enqueue('ordinary', message)) rateLimiter.add(this.#flush);
  }

  sendBulk(message: Out): void {
    if (this.#enqueue('bulk', message)) this.#scheduleFlush();
  }

  drained(): Promise<void> {
    if (this.#state === 'ended' || this.#isEmpty()) return Promise.resolve();
    return new Promise((resolve) => this.#drainWaiters.push(resolve));
  }

  /** Closes after flushing the queued ordinary messages, or after CLOSE_TIMEOUT_MS. */
  close(): void {
    if (this.#state !== 'open') return;
    if (!this.#connection) return this.end();
    this.#state = 'closing';
    setTimeout(() => this.end(), CLOSE_TIMEOUT_MS).unref();
    this.#scheduleFlush();
  }

  end(refusal?: string): void {
    if (this.#state === 'ended') return;
    this.#state = 'ended';
    this.#writer = new FrameWriter();
    this.#connection?.socket.terminate();
    for (const resolve of this.#drainWaiters.splice(0)) resolve();
    this.onEnd();
    queueMicrotask(() => this.#listener?.closed(refusal));
  }

  /** Returns whether the channel is still open. */
  #enqueue(stream: Stream, message: Out): boolean {
    if (this.#state !== 'open') return false;
    const encoded = encode(message);
    this.#writer.add(stream, encoded);
    const exceedsLimit =
      getEncodedLength(encoded) > MAX_MESSAGE_BYTES ||
      this.#writer.getBacklogBytes(stream) > this.#options.maxBacklogBytes;
    if (exceedsLimit) this.end();
    return !exceedsLimit;
  }

  #scheduleFlush(): void {
    if (this.#isFlushScheduled) return;
    this.#isFlushScheduled = true;
    queueMicrotask(() => {
      this.#isFlushScheduled = false;
      this.#flush();
    });
  }

  /** Writes all ordinary frames that fit the window, and at most one bulk frame per event loop iteration. */
  readonly #flush = (): void => {
    rateLimiter.delete(this.#flush);
    if (!this.#connection || this.#state === 'ended') return;
    const { socket, stream } = this.#connection;
    const writer = this.#writer;
    stream.cork();
    while (writer.has('ordinary') && socket.bufferedAmount < WINDOW_BYTES) {
      socket.send(writer.next('ordinary'));
    }
    if (!this.#isBlocked && !this.#isEmpty()) {
      this.#isBlocked = true;
      socket.send(writer.next(writer.has('ordinary') ? 'ordinary' : 'bulk'), () =>
        setImmediate(() => {
          this.#isBlocked = false;
          this.#flush();
        }),
      );
    }
    stream.uncork();
    if (this.#isEmpty()) for (const resolve of this.#drainWaiters.splice(0)) resolve();
    if (this.#state === 'closing' && !writer.has('ordinary')) socket.close();
  };

  #isEmpty(): boolean {
    return !this.#writer.has('ordinary') && !this.#writer.has('bulk');
  }

  #receive(frame: Buffer): void {
    if (this.#state !== 'open') return;
    const result = this.#reader.read(frame);
    if (result.kind === 'malformed') return this.#reject(result.problem);
    if (result.messages.length === 0) this.#listener?.activity();
    for (const bytes of result.messages) {
      const decoded = decode(this.#options.schema, bytes);
      if ('problem' in decoded) this.#reject(decoded.problem);
      else this.#listener?.message(decoded.message);
      if (this.#state !== 'open') return;
    }
  }

  #reject(problem: string): void {
    if (this.#options.buildRejection) this.send(this.#options.buildRejection(problem));
    this.close();
  }
}
