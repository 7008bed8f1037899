import { WAIT } from '../../src/fs/gate.ts';
import { GuardCommands } from '../../src/guard/commands.ts';
import { Guard } from '../../src/guard/guard.ts';
import { SimpleClassifier } from './disk.js';

const SYSCALL_TIMEOUT_MS = 60_000;

/** The serving thread: the real guard, between simulated system calls and the sync engine. */
export class SimulatedMount {
  onEvents = () => {};
  #simulation;
  #process;
  #toMachine;
  #identities = [];
  #waiting = [];
  #onExternalChange = new Set();
  #retriesWaiting = false;
  #cancelTick;

  constructor(simulation, { name, process, disk, repo }) {
    this.name = name;
    this.#simulation = simulation;
    this.#process = process;
    this.#toMachine = process.createOrderedQueue();
    const classifier = new SimpleClassifier();
    classifier.setTracked(repo.listTrackedPaths());
    this.guard = new Guard({
      mount: {
        retryDeferredRequests: () => (this.#retriesWaiting = true),
        processExternalChanges: () => this.#processExternalChanges(),
        notifyWriteApplied: (path) => simulation.recordAppliedWrite(name, path, disk.capture(path)),
        refreshWatches() {},
      },
      disk,
      classifier,
      processes: {
        identify: (tid) => this.#identities[tid],
        isAlive: ({ hasExited }) => !hasExited,
        reap: () => [],
      },
      quietMs: simulation.plan.quietMs,
      now: () => process.now(),
    });
    this.commands = this.#createRemoteProxy(new GuardCommands(this.guard));
  }

  /** Returns the pid of a new process of `actor`. `git` is its Git command, if any. */
  spawn(actor, git = null) {
    const pid = this.#identities.length;
    const identity = { actor: { name: actor, kind: 'named', process: null }, pid, forced: false };
    this.#identities.push({ ...identity, git, isGit: git !== null, countsAsRead: git === null });
    return pid;
  }

  /** One system call. `attempt` gets the caller, and is repeated for as long as it returns WAIT. */
  call(tid, attempt) {
    const caller = { tid, arrivedAt: this.#process.now() };
    return new Promise((resolve) => {
      const cancel = this.#process.after(SYSCALL_TIMEOUT_MS, () =>
        this.#simulation.scheduler.fail('liveness', `a system call on ${this.name} hangs`),
      );
      const dispatch = () => {
        this.#processExternalChanges();
        const result = attempt(caller);
        if (result === WAIT) return void this.#waiting.push(dispatch);
        cancel();
        resolve(result);
      };
      this.#process.after(0, () => {
        dispatch();
        this.#tick();
      });
    });
  }

  notifyExternalChange(path) {
    this.#onExternalChange.add(path);
    this.#process.after(this.#simulation.random.pickLogUniform(1, 50), () => {
      this.#processExternalChanges();
      this.#tick();
    });
  }

  #processExternalChanges() {
    for (const path of this.#onExternalChange) this.guard.onExternalChange(path);
    this.#onExternalChange.clear();
  }

  #tick() {
    let delayMs;
    do {
      const waiting = this.#retriesWaiting ? this.#waiting.splice(0) : [];
      this.#retriesWaiting = false;
      for (const dispatch of waiting) dispatch();
      delayMs = this.guard.tick();
    } while (this.#retriesWaiting);
    const dueInMs = this.guard.context.eventQueue.getFlushDelayMs(
      this.#process.now(),
      this.#simulation.plan.quietMs / 2,
    );
    if (dueInMs === 0) this.#postEvents();
    this.#cancelTick?.();
    this.#cancelTick = this.#process.after(Math.min(delayMs, dueInMs || Infinity), () => this.#tick());
  }

  #postEvents(answer) {
    const events = this.guard.context.eventQueue.drain();
    this.#toMachine(this.#simulation.delays.thread(), () => {
      if (events.length > 0) this.onEvents(events);
      answer?.();
    });
  }

  #createRemoteProxy(commands) {
    const toGuard = this.#process.createOrderedQueue();
    const call = (method, args) =>
      new Promise((resolve) =>
        toGuard(this.#simulation.delays.thread(), () => {
          const result = commands[method](...args);
          this.#postEvents(() => resolve(result));
          this.#retriesWaiting = true;
          this.#tick();
        }),
      );
    return new Proxy(
      {},
      {
        get:
          (_, method) =>
          (...args) =>
            call(method, args),
      },
    );
  }
}
