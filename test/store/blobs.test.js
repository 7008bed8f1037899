import { randomBytes } from 'node:crypto';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { systemClock } from '../../src/core/clock.ts';
import { BlobStore } from '../../src/store/blobs.ts';
import { openStore } from '../../src/store/open-store.ts';

const LARGE_BLOB = randomBytes(3_000_000);

async function openBlobs() {
  const directory = mkdtempSync(join(tmpdir(), 'hive-blobs-'));
  const store = await openStore(directory);
  onTestFinished(async () => {
    await store.close();
    rmSync(directory, { recursive: true });
  });
  const blobs = new BlobStore(store, systemClock);
  const containsBlob = async (id, bytes) => (await blobs.has(id)) && bytes.equals(await blobs.get(id));
  return { store, blobs, containsBlob, listBulkFiles: () => readdirSync(join(directory, 'bulk')) };
}

test.each([0, 1, 256 * 1024, 512 * 1024, 512 * 1024 + 1])('round-trips a blob of %i bytes', async (size) => {
  const { blobs, containsBlob } = await openBlobs();
  await blobs.put('a', LARGE_BLOB.subarray(0, size));
  expect(await containsBlob('a', LARGE_BLOB.subarray(0, size))).toBe(true);
});

test('prune deletes the file of a large blob unless it is retained', async () => {
  const { blobs, containsBlob, listBulkFiles } = await openBlobs();
  for (const id of 'ab') await blobs.put(id, LARGE_BLOB);
  await blobs.prune(new Set('b'), 0);
  expect([await blobs.has('a'), await containsBlob('b', LARGE_BLOB), listBulkFiles()]).toEqual([
    false,
    true,
    ['blob-b'],
  ]);
});

test('a failed put of a large blob leaves no file, and can be retried', async () => {
  const { store, blobs, containsBlob, listBulkFiles } = await openBlobs();
  const { put } = store.bulk;
  vi.spyOn(store.bulk, 'put').mockImplementationOnce(async (key, bytes) => {
    await put(key, bytes.subarray(0, 1000));
    throw new Error('ENOSPC');
  });
  await expect(blobs.put('a', LARGE_BLOB)).rejects.toThrow('ENOSPC');
  expect([await blobs.has('a'), await blobs.get('a'), listBulkFiles()]).toEqual([false, undefined, []]);
  await blobs.put('a', LARGE_BLOB);
  expect(await containsBlob('a', LARGE_BLOB)).toBe(true);
});

test('a large blob that is put during its deletion is retained', async () => {
  const { store, blobs, containsBlob } = await openBlobs();
  await blobs.put('a', LARGE_BLOB);
  const deleteBulk = store.bulk.delete;
  let secondPut;
  vi.spyOn(store.bulk, 'delete').mockImplementationOnce((key) => {
    secondPut = blobs.put('a', LARGE_BLOB);
    return deleteBulk(key);
  });
  await blobs.clear();
  await secondPut;
  expect(await containsBlob('a', LARGE_BLOB)).toBe(true);
});
