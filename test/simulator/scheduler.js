const EPOCH_MS = 1_800_000_000_000;
const MAX_TASKS = 500_000;
const MAX_CLOCK_READS_AT_ONCE = 10_000;

/** Virtual time. One task runs at a time, and all the promises that it settles run before the next. */
export class Scheduler {
  elapsedMs = 0;
  failure;
  /** Latest first. */
  #tasks = [];
  #clockReads = 0;

  now() {
    if (++this.#clockReads % MAX_CLOCK_READS_AT_ONCE === 0) {
      this.fail('liveness', `a loop runs without waiting for anything\n${new Error().stack}`);
      throw this.failure;
    }
    return EPOCH_MS + Math.floor(this.elapsedMs);
  }

  at(atMs, run) {
    const task = { atMs, run };
    let index = this.#tasks.length;
    for (; index > 0 && this.#tasks[index - 1].atMs <= atMs; index--)
      this.#tasks[index] = this.#tasks[index - 1];
    this.#tasks[index] = task;
    return () => void (task.run = undefined);
  }

  sleep(delayMs) {
    return new Promise((resolve) => this.at(this.elapsedMs + delayMs, resolve));
  }

  fail(check, detail) {
    this.failure ??= Object.assign(new Error(`${check}: ${detail}`), { check });
  }

  /** Runs tasks until `script` ends or a check fails. */
  async run(script) {
    let isFinished = false;
    script()
      .catch((error) => this.fail('error', error.stack))
      .finally(() => (isFinished = true));
    for (let tasks = 0; ; tasks++) {
      if (tasks > MAX_TASKS) this.fail('liveness', 'the run never ends');
      // From within a promise job, the next tick comes once no such job is left.
      await new Promise(process.nextTick);
      if (isFinished || this.failure) return;
      const { atMs, run } = this.#tasks.pop();
      this.elapsedMs = atMs;
      this.#clockReads = 0;
      try {
        run?.();
      } catch (error) {
        this.fail('error', error.stack);
      }
    }
  }
}

/** The Clock of one process. Its tasks never run after `kill`. */
export class Process {
  isAlive = true;
  #scheduler;
  #deferred;

  constructor(scheduler) {
    this.#scheduler = scheduler;
  }

  get isSuspended() {
    return this.#deferred !== undefined;
  }

  now() {
    return this.#scheduler.now();
  }

  after(delayMs, run) {
    return this.#at(this.#scheduler.elapsedMs + Math.max(delayMs, 0), run);
  }

  /** Resolves to what `task` returns after `delayMs`. */
  runAfter(delayMs, task = () => undefined) {
    return new Promise((resolve, reject) =>
      this.after(delayMs, () => {
        try {
          resolve(task());
        } catch (error) {
          reject(error);
        }
      }),
    );
  }

  /** Returns a function like `after` whose tasks run in FIFO order, regardless of their delays. */
  createOrderedQueue() {
    let lastAtMs = 0;
    return (delayMs, run) =>
      this.#at((lastAtMs = Math.max(lastAtMs, this.#scheduler.elapsedMs + delayMs)), run);
  }

  suspend() {
    this.#deferred ??= [];
  }

  resume() {
    for (const run of this.#deferred ?? []) this.#scheduler.at(this.#scheduler.elapsedMs, run);
    this.#deferred = undefined;
  }

  kill() {
    this.isAlive = false;
  }

  #at(atMs, run) {
    const attempt = () => {
      if (this.#deferred) this.#deferred.push(attempt);
      else if (this.isAlive) run?.();
    };
    this.#scheduler.at(atMs, attempt);
    return () => void (run = undefined);
  }
}
