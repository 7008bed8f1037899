import { getErrorMessage } from '../core/errors.ts';
import { sleep } from './sleep.ts';

export type LoadResult<T> = { readonly value: T } | { readonly error: string };

export interface Loader {
  /** Schedules a reload. Calls during a load or the following interval are coalesced. */
  refresh(): void;
  stop(): void;
}

/** Calls `load` immediately and after each `refresh`, serially and at least `intervalMs` apart. */
export function startLoader<T>(
  load: (signal: AbortSignal) => Promise<T>,
  onResult: (result: LoadResult<T>) => void,
  intervalMs: number,
): Loader {
  const abortController = new AbortController();
  const { signal } = abortController;
  let isStale = false;
  let isRunning = false;

  async function loadWhileStale(): Promise<void> {
    isRunning = true;
    while (isStale && !signal.aborted) {
      isStale = false;
      const result = await load(signal).then(
        (value) => ({ value }),
        (error: unknown) => ({ error: getErrorMessage(error) }),
      );
      if (!signal.aborted) onResult(result);
      await sleep(intervalMs, signal);
    }
    isRunning = false;
  }

  function refresh(): void {
    isStale = true;
    if (!isRunning) void loadWhileStale();
  }

  refresh();
  return { refresh, stop: () => abortController.abort() };
}
