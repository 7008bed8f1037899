import { setImmediate } from 'node:timers/promises';
import { deflateRawSync } from 'node:zlib';
import { LARGE_FILE_THRESHOLD_BYTES } from '../core/limits.ts';
import type { Content } from '../core/version.ts';
import { OFFLINE_ENVIRONMENT } from './packs.ts';
import { joinLines } from './run-git.ts';
import { createObjectHash, type Worktree } from './worktree.ts';

const HASH_CHUNK_BYTES = 4 << 20;
const SAMPLE_COUNT = 16;
const SAMPLE_BYTES = 16 << 10;
const MAX_COMPRESSIBLE_RATIO = 0.98;
/** `--depth=0` disables deltas, which are rare between unrelated files. */
const FAST_IMPORT = ['fast-import', '--quiet', '--done', '--depth=0'];

export function isLargeBlob({ bytes }: Content): boolean {
  return bytes.length > LARGE_FILE_THRESHOLD_BYTES;
}

/** Writes `files` to the object database without conversion, and returns their ids. */
export async function importBlobs<File extends Content>(
  worktree: Worktree,
  files: readonly File[],
): Promise<Map<File, string>> {
  if (files.length === 0) return new Map();
  const commands = files.flatMap(({ bytes }, index) => [
    Buffer.from(`blob\nmark :${index + 1}\ndata ${bytes.length}\n`),
    bytes,
  ]);
  const queries = Buffer.from(joinLines([...files.map((_, index) => `get-mark :${index + 1}`), 'done']));
  const ids = await worktree.git.readWords(FAST_IMPORT, {
    input: [...commands, queries],
    config: ['pack.compression=1'],
  });
  return new Map(files.map((file, index) => [file, ids[index]!]));
}

/** Returns the ids of the `files` whose bytes are already in the object database. */
export async function findStoredBlobs<File extends Content>(
  worktree: Worktree,
  files: readonly File[],
): Promise<Map<File, string>> {
  if (files.length === 0) return new Map();
  const ids = new Map<File, string>();
  for (const file of files) ids.set(file, await computeBlobId(worktree, file.bytes));
  const options = { input: joinLines([...ids.values()]), env: OFFLINE_ENVIRONMENT };
  // In a partial clone, Git may exit with an error at a missing object.
  const { stdout } = await worktree.git.tryRun(['cat-file', '--batch-check'], options);
  return new Map([...ids].filter(([, id]) => stdout.includes(`${id} blob `)));
}

/** Makes Git write each large file directly to a pack, from which it is sent without recompression. */
export function buildCompressionConfig(files: readonly Content[]): string[] {
  const level = files.filter(isLargeBlob).some(isCompressible) ? 1 : 0;
  return files.some(isLargeBlob)
    ? [`core.bigFileThreshold=${LARGE_FILE_THRESHOLD_BYTES}`, `pack.compression=${level}`]
    : [];
}

/** Estimates from samples. Deflating media or an archive takes seconds and saves nothing. */
function isCompressible({ bytes }: Content): boolean {
  const stride = Math.floor(bytes.length / SAMPLE_COUNT);
  const sample = Buffer.concat(
    Array.from({ length: SAMPLE_COUNT }, (_, index) =>
      bytes.subarray(index * stride, index * stride + SAMPLE_BYTES),
    ),
  );
  return deflateRawSync(sample, { level: 1 }).length < sample.length * MAX_COMPRESSIBLE_RATIO;
}

/** Hashes in chunks, so that a large blob does not block the event loop. */
async function computeBlobId(worktree: Worktree, bytes: Uint8Array): Promise<string> {
  const hash = createObjectHash(worktree, 'blob', bytes.length);
  for (let offset = 0; offset < bytes.length; offset += HASH_CHUNK_BYTES) {
    if (offset > 0) await setImmediate();
    hash.update(bytes.subarray(offset, offset + HASH_CHUNK_BYTES));
  }
  return hash.digest('hex');
}
