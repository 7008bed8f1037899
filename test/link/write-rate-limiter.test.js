import { expect, test, vi } from 'vitest';
import { WriteRateLimiter } from '../../src/link/write-rate-limiter.ts';

test('writes within the burst limit run in a microtask and the rest on a timer, once each and in FIFO order', async () => {
  const rateLimiter = new WriteRateLimiter();
  const written = [];
  const numbers = Array.from({ length: 400 }, (_, number) => number);
  const writes = numbers.map((number) => () => written.push(number));
  for (const write of [...writes, ...writes]) rateLimiter.add(write);
  rateLimiter.delete(writes.pop());
  await Promise.resolve();
  expect(written).toEqual(numbers.slice(0, 300));
  await vi.waitFor(() => expect(written).toEqual(numbers.slice(0, -1)));
});
