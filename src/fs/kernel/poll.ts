import { libc } from './libc.ts';

export const POLLIN = 1;
export const POLLPRI = 2;
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** Wraps `poll(2)` for a fixed set of fds. */
export class Poll {
  private readonly words: Int32Array;

  constructor(private readonly sources: readonly (readonly [fd: number, events: number])[]) {
    this.words = new Int32Array(sources.flat());
  }

  wait(timeoutMs: number): void {
    libc.poll(this.words, this.sources.length, Math.min(Math.max(Math.ceil(timeoutMs), 0), MAX_TIMEOUT_MS));
  }

  /** Returns true if the last `wait` reported an event for `sources[index]`. */
  isReady(index: number): boolean {
    return this.words[2 * index + 1]! >> 16 !== 0;
  }
}
