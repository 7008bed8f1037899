import xxhash from 'xxhash-wasm';

export type FileMode = '100644' | '100755' | '120000';

/** A file's Git mode and content. For a symlink, `bytes` is the target. */
export interface Content {
  readonly mode: FileMode;
  readonly bytes: Uint8Array;
}

/** `<xxhash64 in hex>-<length>`. */
export type BlobId = string;

/** `<mode>:<BlobId>`, or ABSENT. */
export type Version = string;

export const ABSENT: Version = 'absent';
/**
 * A ledger placeholder for content that must not be disclosed to other machines. No store contains its blob.
 */
export const REDACTED_VERSION: Version = `100644:${'0'.repeat(16)}-1`;

const hasher = await xxhash();

// WebAssembly memory never shrinks, so large inputs are hashed in chunks.
const HASH_CHUNK_BYTES = 1 << 20;

function computeHash(bytes: Uint8Array): bigint {
  if (bytes.length <= HASH_CHUNK_BYTES) return hasher.h64Raw(bytes);
  const hash = hasher.create64();
  for (let offset = 0; offset < bytes.length; offset += HASH_CHUNK_BYTES) {
    hash.update(bytes.subarray(offset, offset + HASH_CHUNK_BYTES));
  }
  return hash.digest();
}

export function computeBlobId(bytes: Uint8Array): BlobId {
  return `${computeHash(bytes).toString(16).padStart(16, '0')}-${bytes.length}`;
}

export function computeVersion(content: Content | null): Version {
  return content ? `${content.mode}:${computeBlobId(content.bytes)}` : ABSENT;
}

/** Returns the components of `version`, or null for ABSENT. */
export function parseVersion(version: Version): { mode: FileMode; blob: BlobId; size: number } | null {
  if (version === ABSENT) return null;
  return { mode: version.slice(0, 6) as FileMode, blob: version.slice(7), size: Number(version.slice(24)) };
}

export function getVersionSize(version: Version): number {
  return parseVersion(version)?.size ?? 0;
}
