import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { LedgerLog } from '../../src/store/ledger-log.ts';
import { openStore } from '../../src/store/open-store.ts';
import { RETENTION_MS } from '../../src/store/retention.ts';

/** Opens a log on LevelDB. Each event from `appendEvents` is slightly over 400 kB. */
async function openLog() {
  const directory = mkdtempSync(join(tmpdir(), 'hive-ledger-'));
  const store = await openStore(directory);
  onTestFinished(async () => {
    await store.close();
    rmSync(directory, { recursive: true });
  });
  const clock = { at: 0, now: () => clock.at };
  const log = await LedgerLog.open(store, clock);
  const changes = Array(100).fill({ path: 'x'.repeat(4000), before: null, after: 'absent' });
  const appendEvents = (ids) => log.append([...ids].map((id) => ({ id, kind: 'commit', changes })));
  const readEventIds = async () => {
    let ids = '';
    for await (const { id } of log.readNewestFirst()) ids = id + ids;
    return ids;
  };
  return { directory, log, clock, appendEvents, readEventIds };
}

test('prune deletes the oldest events above maxBytes', async () => {
  const { log, appendEvents, readEventIds } = await openLog();
  appendEvents('abcdefgh');
  expect(await readEventIds()).toBe('abcdefgh');
  await log.prune(1_000_000);
  expect(await readEventIds()).toBe('gh');
});

test('prune deletes events older than RETENTION_MS', async () => {
  const { log, clock, appendEvents, readEventIds } = await openLog();
  appendEvents('ab');
  clock.at = RETENTION_MS + 1;
  appendEvents('c');
  await log.flush();
  await log.prune();
  expect(await readEventIds()).toBe('c');
});

test('readSince limits pages by size without skipping events', async () => {
  const { log, appendEvents } = await openLog();
  appendEvents('abcdefgh');
  const pages = [];
  for (let position = 0; position < log.position;) {
    const page = await log.readSince(position, 256);
    pages.push(page.events.map(({ id }) => id).join(''));
    position = page.position;
  }
  expect(pages).toEqual(['abc', 'def', 'gh']);
});

test('eraseText erases from every event and from disk, also when called concurrently', async () => {
  const { directory, log } = await openLog();
  const [intent, note] = ['Zq7Xw9Kp', 'Vb3Nm5Jh'];
  const isOnDisk = (text) =>
    readdirSync(directory).some((name) => readFileSync(join(directory, name)).includes(text));
  log.append([
    { id: 'a', kind: 'claim', text: 'claimed', intent },
    { id: 'b', kind: 'note', text: note },
    { id: 'c', kind: 'commit', text: `committed abc1234: ${intent} ${note}` },
  ]);
  await log.flush();
  expect([intent, note].map(isOnDisk)).toEqual([true, true]);
  expect(await Promise.all([log.eraseText('a'), log.eraseText('b')])).toEqual([2, 2]);
  expect([intent, note].map(isOnDisk)).toEqual([false, false]);
  expect((await log.findEvent('c')).text).toBe('committed abc1234: [purged] [purged]');
  expect([await log.eraseText('a'), await log.eraseText('unknown')]).toEqual([0, 0]);
});
