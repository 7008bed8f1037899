import { type BlobId, parseVersion, type Version } from '../core/version.ts';
import type { OverlayEntry } from '../protocol/values.ts';
import { partitionBlobsForPurge } from '../store/purged-blobs.ts';
import type { HostContext } from './host-context.ts';
import type { Request } from './session.ts';

/** Deletes data that exceeds the retention limits. Failures are retried on the next run. */
export function pruneExpired(context: HostContext): void {
  const { membership, blobs, packCache, ledger } = context;
  membership.prune();
  void Promise.allSettled([
    blobs.prune(collectOverlayBlobs(context)),
    packCache.blobs.prune(new Set()),
    ledger.log.prune(),
  ]);
}

/**
 * Deletes a branch once every machine has deleted it, so that a new branch with that name does not inherit
 * its commits.
 */
export function handleBranchDeleted({ branches }: HostContext, machine: string, name: string): void {
  const branch = branches.get(name);
  if (branch && !branch.members.has(machine) && branch.state.removeTrackingMachine(machine))
    branches.delete(name);
}

export function handleBranchList(
  context: HostContext,
  machine: string,
  branchNames: ReadonlySet<string>,
): void {
  for (const name of context.branches.keys())
    if (!branchNames.has(name)) handleBranchDeleted(context, machine, name);
}

/**
 * Erases the stored versions of `request.path`. Uncommitted versions are retained, because any machine may
 * still request them.
 */
export async function purgePath(
  context: HostContext,
  request: Request<'purge'>,
  isOnBranch: boolean,
): Promise<void> {
  const { blobs, packCache, ledger, shared } = context;
  const { retained } = await partitionBlobsForPurge(ledger.log, request.path);
  // An embedded host whose machine has joined another host has no clients.
  const isIdle = !shared && !isOnBranch;
  const overlayBlobs = collectOverlayBlobs(context, ({ path, version, base }) =>
    path !== request.path ? [version, base] : isIdle ? [] : [version],
  );
  await blobs.prune(new Set([...retained, ...overlayBlobs]), 0);
  // Any pack may contain the file, and machines can serve the same commits.
  await packCache.blobs.clear();
  await blobs.compact();
}

/** Returns the blobs that overlay entries reference. */
function collectOverlayBlobs(
  { branches }: HostContext,
  getVersions = ({ version, base }: OverlayEntry): (Version | null)[] => [version, base],
): Set<BlobId> {
  const entries = [...branches.values()].flatMap(({ state }) => [...state.overlay.values()]);
  return new Set(
    entries.flatMap(getVersions).flatMap((version) => (version && parseVersion(version)?.blob) || []),
  );
}
