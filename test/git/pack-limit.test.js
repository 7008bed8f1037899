import { expect, test, vi } from 'vitest';
import { makeRepo } from './fixture.js';

vi.mock('../../src/core/limits.ts', async (original) => ({ ...(await original()), MAX_PACK_BYTES: 100_000 }));

test('pack returns null above MAX_PACK_BYTES', async () => {
  const fixture = makeRepo('echo a >a; commit; head -c 200000 /dev/urandom >b; commit');
  const repo = await fixture.repo();
  expect(await repo.pack(fixture.id('HEAD~'), [])).toBeInstanceOf(Uint8Array);
  expect(await repo.pack(fixture.id(), [])).toBeNull();
});
