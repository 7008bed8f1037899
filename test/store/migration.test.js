import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { systemClock } from '../../src/core/clock.ts';
import { computeBlobId } from '../../src/core/version.ts';
import { migrateBlobChunks } from '../../src/migration/blob-chunks.ts';
import { migrateHostStore } from '../../src/migration/host-store.ts';
import { openHost } from '../../src/server/open-host.ts';
import { BlobStore } from '../../src/store/blobs.ts';
import { openStore } from '../../src/store/open-store.ts';
import { MemoryStore } from '../support/memory-store.js';
import { createFakePeer } from '../team/support/peer.js';

const CHUNK_BYTES = 256 * 1024;

async function listKeys(store, prefix) {
  const keys = [];
  for await (const [key] of store.scan(prefix)) keys.push(key);
  return keys;
}

describe.each(['format-1', 'format-1-large', 'format-2'])('the fixture %s', (name) => {
  function extractFixture() {
    const directory = mkdtempSync(join(tmpdir(), 'hive-migration-'));
    onTestFinished(() => rmSync(directory, { recursive: true }));
    const archive = join(import.meta.dirname, `../safety/fixtures/${name}.tar.gz`);
    execFileSync('tar', ['xf', archive, '--no-same-owner', '-C', directory]);
    return join(directory, 'repo/.git/hive');
  }

  test('opens as a host with its overlay, locks, open notes and ledger', async () => {
    const directory = join(extractFixture(), 'host');
    const host = await openHost(directory);
    onTestFinished(() => host.close());
    const peer = createFakePeer('peer', host.connect());
    const { overlay, locks, openNotes } = await peer.waitForMessage('snapshot');
    expect(overlay).toMatchObject([{ path: 'unsettled.txt', committerMachine: overlay[0].machine }]);
    expect([locks, openNotes]).toMatchObject([[{ actor: 'alice' }], [{ text: 'Keep the old API' }]]);
    const { events, position } = await peer.waitForMessage('ledger');
    expect(events).toHaveLength(position);
    expect(readFileSync(join(directory, 'db/FORMAT'), 'utf8')).toBe('3\n');
  });

  test.each([
    ['host/db', migrateHostStore],
    ['machine', migrateBlobChunks],
  ])('retains every blob of %s', async (path, migrate) => {
    const store = await openStore(join(extractFixture(), path));
    onTestFinished(() => store.close());
    const ids = await listKeys(store, 'blob-header/');
    await migrate(store);
    const blobs = new BlobStore(store, systemClock);
    expect(ids.length).toBeGreaterThan(0);
    for (const id of ids) expect(computeBlobId(await blobs.get(id))).toBe(id);
    expect((await listKeys(store, 'blob-piece/')).filter((key) => !key.endsWith('/0'))).toEqual([]);
  });
});

function putChunkedBlob(store, prefix, id, bytes, whole = true) {
  store.entries.set(`${prefix}-header/${id}`, { at: 1, size: bytes.length, whole });
  for (let offset = 0; offset < bytes.length; offset += CHUNK_BYTES)
    store.entries.set(
      `${prefix}-piece/${id}/${offset / CHUNK_BYTES}`,
      bytes.subarray(offset, offset + CHUNK_BYTES),
    );
}

test('a migration that fails at any write completes on the next run, and then costs one read', async () => {
  const contents = [0, 1, CHUNK_BYTES + 1, 2 * CHUNK_BYTES + 1, 11 * CHUNK_BYTES].map((size) =>
    randomBytes(size),
  );
  for (let failingWrite = 0, hasFailed = true; hasFailed; failingWrite++) {
    const store = new MemoryStore();
    for (const [id, bytes] of contents.entries()) putChunkedBlob(store, 'pack', id, bytes);
    store.entries.set('machine/a', { heardAt: 5 });
    const write = store.write.bind(store);
    let writeCount = 0;
    store.write = (batch) =>
      writeCount++ === failingWrite ? Promise.reject(new Error('EIO')) : write(batch);
    hasFailed = await migrateHostStore(store).then(
      () => false,
      () => true,
    );
    await migrateHostStore(store);
    const blobs = new BlobStore(store, systemClock, 'pack');
    for (const [id, bytes] of contents.entries()) expect(bytes.equals(await blobs.get(id))).toBe(true);
    expect(await store.get('machine/a')).toEqual({ lastSeenAt: 5 });

    const spies = ['get', 'scan', 'write'].map((method) => vi.spyOn(store, method));
    await migrateHostStore(store);
    expect(spies.map(({ mock }) => mock.calls.length)).toEqual([1, 0, 0]);
  }
});

test('incomplete blobs are deleted', async () => {
  const store = new MemoryStore();
  putChunkedBlob(store, 'blob', 'unfinished', Buffer.alloc(10), false);
  putChunkedBlob(store, 'blob', 'truncated', Buffer.alloc(3 * CHUNK_BYTES));
  store.entries.delete('blob-piece/truncated/1');
  await migrateBlobChunks(store);
  expect([...store.entries.keys()]).toEqual(['blob-format']);
});

test.each([
  [{}, ['a', 'b'], ['a', 'b']],
  [{}, [], []],
  [{ keepers: ['', 'c', 'a'] }, ['a', 'b'], ['a', 'b', 'c']],
  [{ keepers: ['b'] }, ['a', 'b'], ['b']],
])(
  'a branch row with %j and the machines %j is tracked by %j',
  async (fields, machineIds, trackingMachines) => {
    const store = new MemoryStore();
    store.entries.set('branch/main', { head: null, seq: 3, ...fields });
    for (const id of machineIds) store.entries.set(`machine/${id}`, { heardAt: 1 });
    await migrateHostStore(store);
    expect(await store.get('branch/main')).toEqual({ head: null, seq: 3, trackingMachines });
  },
);
