import { randomBytes } from 'node:crypto';
import { rename, writeFile } from 'node:fs/promises';
import { readIfPresent } from '../core/read-if-present.ts';
import { HOST_ID_BYTES, type HostKey, KEY_BYTES } from '../link/invite.ts';

/** Returns undefined if `file` is missing or has the wrong length. */
export async function readHostKey(file: string): Promise<HostKey | undefined> {
  const bytes = await readIfPresent(file);
  if (bytes?.length !== HOST_ID_BYTES + KEY_BYTES) return undefined;
  return { hostId: bytes.subarray(0, HOST_ID_BYTES), key: bytes.subarray(HOST_ID_BYTES) };
}

/** Preserves `hostId`, so that clients with `previousKey` can detect that the key was rotated. */
export async function writeNewHostKey(file: string, previousKey?: HostKey): Promise<HostKey> {
  const newKey = { hostId: previousKey?.hostId ?? randomBytes(HOST_ID_BYTES), key: randomBytes(KEY_BYTES) };
  await writeFile(`${file}.new`, Buffer.concat([newKey.hostId, newKey.key]), { mode: 0o600, flush: true });
  await rename(`${file}.new`, file);
  return newKey;
}
