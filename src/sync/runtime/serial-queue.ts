import pLimit from 'p-limit';
import type { Clock } from '../../core/clock.ts';

const RETRY_MS = 1000;

/** Runs a cycle whenever it is woken, and other tasks between cycles, one at a time. */
export class SerialQueue {
  private readonly limit = pLimit(1);
  private isCycleQueued = false;
  private isStopped = false;
  private timer: { readonly dueAt: number; readonly cancel: () => void } | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly runCycle: () => Promise<void>,
    private readonly onError: (error: unknown) => void,
  ) {}

  wake(): void {
    if (this.isCycleQueued || this.isStopped) return;
    this.isCycleQueued = true;
    this.run(async () => {
      this.isCycleQueued = false;
      if (!this.isStopped) await this.runCycle();
    }).catch((error: unknown) => {
      this.onError(error);
      this.scheduleAfter(RETRY_MS);
    });
  }

  /** Schedules a cycle in `delayMs`, unless one is scheduled earlier. Callers must reschedule on every cycle. */
  scheduleAfter(delayMs: number): void {
    const dueAt = this.clock.now() + delayMs;
    if (this.isStopped || (this.timer && this.timer.dueAt <= dueAt)) return;
    this.timer?.cancel();
    const cancel = this.clock.after(Math.max(delayMs, 0), () => {
      this.timer = undefined;
      this.wake();
    });
    this.timer = { dueAt, cancel };
  }

  run<Result>(task: () => Promise<Result>): Promise<Result> {
    return this.limit(task);
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    this.timer?.cancel();
    await this.run(() => Promise.resolve());
  }
}
