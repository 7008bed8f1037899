import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';

const MAX_INTERVAL_MS = 500;

/**
 * Retries `condition` for up to `timeoutMs` and returns its result. It is met when it returns a truthy value,
 * or returns undefined after making at least one assertion, all of which passed.
 */
export async function waitUntil(condition, { timeoutMs = 15_000 } = {}) {
  const deadline = Date.now() + timeoutMs;
  for (let intervalMs = 10; ; intervalMs = Math.min(intervalMs * 1.5, 200)) {
    const startedAt = Date.now();
    let failure;
    try {
      const assertionCount = expect.getState().assertionCalls;
      const result = await condition();
      if (result || (result === undefined && expect.getState().assertionCalls > assertionCount))
        return result;
      failure = new Error(`The condition returned ${result}.`);
    } catch (error) {
      failure = error;
    }
    if (Date.now() > deadline) {
      throw new Error(`Timed out after ${timeoutMs} ms waiting for ${condition}\n${failure.message}`, {
        cause: failure,
      });
    }
    // A condition that starts processes would otherwise occupy a core that the daemons need.
    await sleep(Math.max(intervalMs, Math.min(Date.now() - startedAt, MAX_INTERVAL_MS)));
  }
}
