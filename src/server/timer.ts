import type { Clock } from '../core/clock.ts';

/** A one-shot timer. `set` replaces any pending timeout. */
export class Timer {
  readonly #clock: Clock;
  readonly #task: () => void;
  #cancel: (() => void) | undefined;

  constructor(clock: Clock, task: () => void) {
    this.#clock = clock;
    this.#task = task;
  }

  get isSet(): boolean {
    return this.#cancel !== undefined;
  }

  set(delayMs: number): void {
    this.clear();
    this.#cancel = this.#clock.after(Math.max(delayMs, 0), () => {
      this.#cancel = undefined;
      this.#task();
    });
  }

  clear(): void {
    this.#cancel?.();
    this.#cancel = undefined;
  }
}
