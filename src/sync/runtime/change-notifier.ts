import type { Clock } from '../../core/clock.ts';
import type { HiveState } from '../../protocol/state.ts';

/** Lets commands and front ends wait for a change of the engine's state. */
export class ChangeNotifier {
  /** Increases with every notification. */
  revision = 1;
  progress: HiveState['progress'] = null;
  private readonly listeners = new Set<() => void>();

  constructor(private readonly clock: Clock) {}

  notify(): void {
    this.revision++;
    for (const listener of [...this.listeners]) listener();
  }

  onChange(listener: () => void): void {
    this.listeners.add(listener);
  }

  setProgress(task: string, done: number, total: number): void {
    if (done === 0) return;
    this.progress = { task, done, total };
    this.notify();
  }

  clearProgress(): void {
    this.progress = null;
  }

  /** Resolves to true once `condition` holds, or to false at the timeout or abort. */
  waitUntil(
    condition: () => boolean,
    { timeoutMs, signal }: { timeoutMs?: number | undefined; signal?: AbortSignal | undefined } = {},
  ): Promise<boolean> {
    return new Promise((resolve) => {
      const finish = (result: boolean): void => {
        this.listeners.delete(checkCondition);
        signal?.removeEventListener('abort', abort);
        cancelTimeout?.();
        resolve(result);
      };
      const abort = (): void => finish(false);
      const checkCondition = (): void => (condition() ? finish(true) : undefined);
      const cancelTimeout = timeoutMs === undefined ? undefined : this.clock.after(timeoutMs, abort);
      signal?.addEventListener('abort', abort);
      this.listeners.add(checkCondition);
      if (signal?.aborted) abort();
      else checkCondition();
    });
  }
}
