import type { Path } from '../core/path.ts';
import { type BlobId, parseVersion } from '../core/version.ts';
import type { LedgerLog } from './ledger-log.ts';

/**
 * Partitions the blobs that `log` references, for a purge of `path`. Versions saved after the event `purgeId`
 * are not purged. Callers also delete blobs in neither set, because no event links a merge result or a
 * withheld save to its path.
 */
export async function partitionBlobsForPurge(
  log: LedgerLog,
  path: Path,
  purgeId?: string,
): Promise<{ purged: Set<BlobId>; retained: Set<BlobId> }> {
  const [purged, otherBlobs, savedAfterPurge] = [new Set<BlobId>(), new Set<BlobId>(), new Set<BlobId>()];
  let isAfterPurge = purgeId !== undefined;
  for await (const event of log.readNewestFirst()) {
    isAfterPurge &&= event.id !== purgeId;
    for (const change of event.changes ?? []) {
      const [before, after] = [change.before, change.after].map(
        (version) => version && parseVersion(version),
      );
      if (isAfterPurge && after) savedAfterPurge.add(after.blob);
      for (const { blob, size } of [before, after].filter((version) => !!version)) {
        // The empty blob discloses nothing, and many paths share its id.
        (change.path === path && !isAfterPurge && size > 0 ? purged : otherBlobs).add(blob);
      }
    }
  }
  for (const blob of savedAfterPurge) purged.delete(blob);
  return { purged, retained: new Set([...otherBlobs].filter((blob) => !purged.has(blob))) };
}
