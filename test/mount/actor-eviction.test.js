import { expect, test } from 'vitest';
import { Guard } from '../../src/guard/guard.ts';

test('above 1,000 named actors without a process, the least recently active is evicted', () => {
  const guard = new Guard({
    classifier: { getPathClass: () => 'shared' },
    processes: {
      identify: (tid) => ({
        actor: { name: `job-${tid}`, kind: 'named', process: null },
        countsAsRead: true,
      }),
    },
  });
  const read = (tid) => guard.authorizeRead({ tid }, 'a.txt');
  for (let tid = 0; tid < 1000; tid++) read(tid);
  [0, 1000].forEach(read);
  const { readTracker, eventQueue } = guard.context;
  const ended = eventQueue.drain().filter(({ type }) => type === 'actor-ended');
  expect(ended.map(({ actor }) => actor.name)).toEqual(['job-1']);
  expect(['job-0', 'job-1'].map((name) => readTracker.hasReadCurrent(name, 'a.txt'))).toEqual([true, false]);
});
