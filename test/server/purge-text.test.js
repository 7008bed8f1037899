import { expect, test, vi } from 'vitest';
import { openTestHost, openTestTeam } from './test-host.js';

const SECRET = 'password hunter2';
const buildEvent = (id, kind, fields) => ({
  machine: 'ann',
  actor: 'x',
  id,
  at: 1,
  kind,
  text: '',
  paths: [],
  ...fields,
});
const PURGE = buildEvent('purge', 'purge', { purgesEvent: 'target' });
const TARGET = buildEvent('target', 'decision', { text: SECRET });
const QUOTING_NOTE = buildEvent('quote', 'question', { text: `Is ${SECRET} valid?` });
const serializeStore = (store) => JSON.stringify([...store.entries]);

test('a purge erases text from the ledger, open notes, claims and packs before it is acknowledged', async () => {
  const { ann, ben, cat, store, addPeer } = await openTestTeam();
  await ann.updateRef(1, 2);
  await ben.claim('a', { intent: SECRET });
  await cat.claim('a', { intent: SECRET, wait: true });
  await ann.send('record', { events: [TARGET, QUOTING_NOTE] });
  expect(serializeStore(store)).toContain('pack-header/');
  ann.inbox = [];
  let finishCompaction;
  vi.spyOn(store, 'compact').mockReturnValue(new Promise((resolve) => (finishCompaction = resolve)));

  await ann.send('record', { events: [PURGE] });
  await ann.lock('b');
  expect(ann.takeTypes('ledger', 'granted')).toEqual([]);
  expect(serializeStore(store)).not.toMatch(/hunter2|pack-header/);
  await ben.send('record', { events: [buildEvent('concurrent', 'note', { intent: SECRET })] });
  finishCompaction();
  await vi.waitFor(() => expect(ann.inbox.at(-1).type).toBe('granted'));
  expect(ann.takeMessages('ledger').at(-1).events).toEqual([PURGE]);
  expect(ann.takeMessages('claims')).toMatchObject([{ claims: [{ intent: '[purged]' }] }]);

  await ben.releaseClaims();
  const dan = await addPeer('dan');
  expect(JSON.stringify(dan.inbox) + serializeStore(store)).not.toContain(SECRET);
  expect(dan.takeMessages('snapshot')).toMatchObject([
    { openNotes: [{ id: 'quote', text: 'Is [purged] valid?' }], claims: [{ machine: 'cat' }] },
  ]);
});

test('text that is purged in the same batch is neither stored nor broadcast', async () => {
  const { ann, ben, store } = await openTestTeam();
  await ann.send('record', { events: [TARGET, QUOTING_NOTE, PURGE] });
  expect(JSON.stringify(ben.inbox) + serializeStore(store)).not.toContain(SECRET);
  expect(ben.takeMessages('ledger')[0].events).toHaveLength(3);
});

test('an open note is purged although its event has been pruned', async () => {
  const { store, addPeer } = await openTestHost();
  const ann = await addPeer('ann');
  await ann.send('record', { events: [TARGET, QUOTING_NOTE] });
  store.entries.delete([...store.entries.keys()].find((key) => key.startsWith('ledger-event/')));
  await ann.send('record', { events: [PURGE] });
  expect(serializeStore(store)).not.toContain(SECRET);
});

test('a repeated purge, or one of an unknown event, is acknowledged', async () => {
  const { ann } = await openTestTeam();
  for (const events of [[PURGE], [PURGE]]) await ann.send('record', { events });
  expect(ann.takeMessages('ledger')).toMatchObject([{ events: [PURGE] }, { events: [PURGE] }]);
});
