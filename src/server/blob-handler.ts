import { type BlobId, computeBlobId, parseVersion } from '../core/version.ts';
import type { BlobStore } from '../store/blobs.ts';
import type { Branch } from './branch.ts';
import type { Request, Session } from './session.ts';

const HASH_MISMATCH_MESSAGE =
  'Content did not match its address. Check this machine for faults, and mount again.';

export function receiveBlob(blobs: BlobStore, session: Session, { blob, bytes }: Request<'blob'>): void {
  if (computeBlobId(bytes) !== blob) return session.refuse(HASH_MISMATCH_MESSAGE);
  blobs.put(blob, bytes).then(
    () => session.send({ type: 'stored', blob }),
    () => session.close(),
  );
}

export function serveBlob(blobs: BlobStore, session: Session, blob: BlobId): void {
  session.enqueueTransfer('blobs', async () => {
    const bytes = await blobs.get(blob);
    if (bytes) session.sendBulk({ type: 'blob', blob, bytes });
    else session.send({ type: 'no-blob', blob });
  });
}

/**
 * Verifies the hashes of inline content and forwards `request` to `branch`. Returns a promise only if a store
 * lookup is needed.
 */
export function receiveSaves(
  blobs: BlobStore,
  session: Session,
  request: Request<'save'>,
  branch: Branch,
): Promise<void> | void {
  const missingBlobs = new Set<BlobId>();
  for (const { version, bytes } of request.saves) {
    const blob = parseVersion(version)?.blob;
    if (!blob) continue;
    if (!bytes) missingBlobs.add(blob);
    else if (computeBlobId(bytes) !== blob) return session.refuse(HASH_MISMATCH_MESSAGE);
  }
  if (missingBlobs.size === 0) return branch.save(session, request, missingBlobs);
  const lookups = [...missingBlobs].map(async (blob) => (await blobs.has(blob)) && missingBlobs.delete(blob));
  return Promise.all(lookups).then(() => {
    if (session.isOpen) branch.save(session, request, missingBlobs);
  });
}
