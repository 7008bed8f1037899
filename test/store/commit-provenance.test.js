import { expect, test } from 'vitest';
import { MAX_KNOWN_COMMITS, RETENTION_MS } from '../../src/store/retention.ts';
import { CommitProvenance } from '../../src/sync/state/commit-provenance.ts';
import { TableStore } from '../../src/sync/state/table-store.ts';
import { MemoryStore } from '../support/memory-store.js';

function openProvenance(store = new MemoryStore()) {
  const clock = { at: 0, now: () => clock.at, after() {} };
  const tableStore = new TableStore(store, clock, expect.unreachable);
  const provenance = new CommitProvenance(tableStore, clock);
  const getOrigins = async (...ids) =>
    (await provenance.load(ids.map((id) => ({ id })))).map((record) => record?.origin);
  return { store, clock, tableStore, provenance, getOrigins };
}

test('an origin is readable before a flush, after it, and after reopening', async () => {
  const { store, tableStore, provenance, getOrigins } = openProvenance();
  provenance.record('first', { origin: 'remote' });
  for (let count = 0; count < 1000; count++) provenance.record(`local-${count}`, { origin: 'local' });
  const expected = ['remote', undefined, 'local'];
  expect(await getOrigins('first', 'manual', 'local-999')).toEqual(expected);
  await tableStore.flush();
  for (const lookup of [getOrigins, openProvenance(store).getOrigins])
    expect(await lookup('first', 'manual', 'local-999')).toEqual(expected);
});

test('prune deletes the oldest origins by count and by age', async () => {
  const { store, clock, tableStore, provenance } = openProvenance();
  for (; clock.at <= MAX_KNOWN_COMMITS; clock.at++) provenance.record(String(clock.at), { origin: 'local' });
  async function pruneAndGetOrigins(...ids) {
    await tableStore.flush();
    await provenance.prune();
    await tableStore.flush();
    return openProvenance(store).getOrigins(...ids);
  }
  expect(await pruneAndGetOrigins('0', '1')).toEqual([undefined, 'local']);
  clock.at = RETENTION_MS + 10;
  expect(await pruneAndGetOrigins('9', '10')).toEqual([undefined, 'local']);
});
