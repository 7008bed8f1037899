/** A write costs tens of microseconds regardless of its size. */
const WRITES_PER_MS = 2;
/** Enough to broadcast a few messages to a large team without delay. */
const BURST_WRITES = 300;

/**
 * A token bucket for writes that are not latency-critical. Once it is empty, sockets are served in FIFO order, and
 * each write batches everything queued for its socket.
 */
export class WriteRateLimiter {
  readonly #pendingWrites = new Set<() => void>();
  #tokens = BURST_WRITES;
  #refilledAt = performance.now();
  #isScheduled = false;

  add(write: () => void): void {
    this.#pendingWrites.add(write);
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    queueMicrotask(this.#run);
  }

  delete(write: () => void): void {
    this.#pendingWrites.delete(write);
  }

  readonly #run = (): void => {
    const now = performance.now();
    this.#tokens = Math.min(BURST_WRITES, this.#tokens + (now - this.#refilledAt) * WRITES_PER_MS);
    this.#refilledAt = now;
    for (const write of this.#pendingWrites) {
      if (this.#tokens < 1) return void setTimeout(this.#run, 1);
      this.#tokens--;
      this.#pendingWrites.delete(write);
      write();
    }
    this.#isScheduled = false;
  };
}
