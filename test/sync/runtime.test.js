import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { systemClock } from '../../src/core/clock.ts';
import { ChangeNotifier } from '../../src/sync/runtime/change-notifier.ts';
import { SerialQueue } from '../../src/sync/runtime/serial-queue.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

describe('SerialQueue', () => {
  function createQueue() {
    const [runCycle, onError] = [vi.fn(async () => {}), vi.fn()];
    return { queue: new SerialQueue(systemClock, runCycle, onError), runCycle, onError };
  }

  test('coalesces wakes, and runs one more cycle for wakes during a cycle', async () => {
    const { queue, runCycle } = createQueue();
    const wakeTwice = async () => [queue.wake(), queue.wake()];
    runCycle.mockImplementationOnce(wakeTwice);
    await wakeTwice();
    await vi.runAllTimersAsync();
    expect(runCycle).toHaveBeenCalledTimes(2);
  });

  test('runs tasks and cycles in order, even after a task fails', async () => {
    const { queue, runCycle } = createQueue();
    let rejectTask;
    const task = queue.run(() => new Promise((_, reject) => (rejectTask = reject)));
    queue.wake();
    await vi.runAllTimersAsync();
    expect(runCycle).not.toHaveBeenCalled();
    rejectTask(new Error('EIO'));
    await expect(task).rejects.toThrow('EIO');
    expect(await queue.run(async () => runCycle.mock.calls.length)).toBe(1);
  });

  test('reports a failed cycle and retries it', async () => {
    const { queue, runCycle, onError } = createQueue();
    runCycle.mockRejectedValueOnce(new Error('EIO'));
    queue.wake();
    await vi.advanceTimersByTimeAsync(0);
    expect(onError).toHaveBeenCalledExactlyOnceWith(new Error('EIO'));
    await vi.runAllTimersAsync();
    expect(runCycle).toHaveBeenCalledTimes(2);
  });

  test.each([
    [10, 50],
    [50, 10],
  ])('uses the earlier of the delays %i and %i', async (...delays) => {
    const { queue, runCycle } = createQueue();
    for (const delayMs of delays) queue.scheduleAfter(delayMs);
    await vi.advanceTimersByTimeAsync(9);
    expect(runCycle).not.toHaveBeenCalled();
    await vi.advanceTimersByTimeAsync(1);
    expect([runCycle.mock.calls.length, vi.getTimerCount()]).toEqual([1, 0]);
  });

  test('runs no cycle and leaves no timer after stop', async () => {
    const { queue, runCycle } = createQueue();
    queue.scheduleAfter(10);
    queue.wake();
    await queue.stop();
    queue.scheduleAfter(5);
    expect([runCycle.mock.calls.length, vi.getTimerCount()]).toEqual([0, 0]);
  });
});

describe('ChangeNotifier.waitUntil', () => {
  test.each([
    [
      'a notification',
      ({ notifier, condition }) => [condition.mockReturnValue(true), notifier.notify()],
      true,
    ],
    ['the timeout', () => vi.advanceTimersByTime(100), false],
    ['an abort', ({ controller }) => controller.abort(), false],
  ])('ends at %s, and removes its listener and timer', async (_, trigger, expected) => {
    const [notifier, controller, condition] = [
      new ChangeNotifier(systemClock),
      new AbortController(),
      vi.fn(() => false),
    ];
    const result = notifier.waitUntil(condition, { timeoutMs: 100, signal: controller.signal });
    notifier.notify();
    trigger({ notifier, controller, condition });
    expect(await result).toBe(expected);
    condition.mockClear();
    notifier.notify();
    expect([condition.mock.calls.length, vi.getTimerCount()]).toEqual([0, 0]);
  });

  test('needs no notification if the condition holds or the signal is aborted', async () => {
    const notifier = new ChangeNotifier(systemClock);
    expect(await notifier.waitUntil(() => true)).toBe(true);
    expect(await notifier.waitUntil(() => false, { signal: AbortSignal.abort() })).toBe(false);
  });
});
