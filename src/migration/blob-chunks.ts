import type { Store, StoreWrite } from '../core/store.ts';
import { MAX_BLOB_VALUE_BYTES } from '../store/blobs.ts';

const MARKER_KEY = 'blob-format';
const FORMAT_VERSION = 3;
const BLOB_STORE_PREFIXES = ['blob', 'pack'];
/** Formats 1 and 2 split a blob into values of this size. An empty blob had no value. */
const CHUNK_BYTES = 256 * 1024;

interface BlobHeader {
  readonly size: number;
  readonly whole: boolean;
  readonly isBulk?: boolean;
}

/** Converts each chunked blob to one value or one bulk file. Idempotent, and resumes after a crash. */
export async function migrateBlobChunks(store: Store): Promise<void> {
  if (await store.get(MARKER_KEY)) return;
  for (const prefix of BLOB_STORE_PREFIXES) {
    for await (const [id, header] of store.scan<BlobHeader>(`${prefix}-header/`)) {
      const isOneValue = header.whole && header.size > 0 && header.size <= CHUNK_BYTES;
      if (!header.isBulk && !isOneValue) await migrateBlob(store, prefix, id, header);
    }
  }
  await store.write([{ type: 'put', key: MARKER_KEY, value: FORMAT_VERSION }]);
}

async function migrateBlob(store: Store, prefix: string, id: string, header: BlobHeader): Promise<void> {
  const headerKey = `${prefix}-header/${id}`;
  const chunkPrefix = `${prefix}-piece/${id}/`;
  const chunks: Uint8Array[] = [];
  const batch: StoreWrite[] = [];
  for await (const [index, chunk] of store.scan<Uint8Array>(chunkPrefix)) {
    chunks[Number(index)] = chunk;
    batch.push({ type: 'del', key: chunkPrefix + index });
  }
  // `filter` skips the indexes of missing chunks.
  const bytes = Buffer.concat(chunks.filter(Boolean));
  if (!header.whole || bytes.length !== header.size) {
    batch.push({ type: 'del', key: headerKey });
  } else if (bytes.length <= MAX_BLOB_VALUE_BYTES) {
    batch.push({ type: 'put', key: `${chunkPrefix}0`, value: bytes });
  } else {
    // The chunks are deleted only after the file is complete.
    await store.bulk.put(`${prefix}-${id}`, bytes);
    batch.push({ type: 'put', key: headerKey, value: { ...header, isBulk: true } });
  }
  await store.write(batch);
}
