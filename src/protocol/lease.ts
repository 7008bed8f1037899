import { isWithin, pathsOverlap, type Path } from '../core/path.ts';
import { type ConflictingLock, type Holder, isSameHolder } from './holder.ts';

const LEASE_DIRECTORY = '.hive/leases';

export const LEASE_NAME = /^\w[\w.:-]*$/;
export const LEASE_NAME_RULE = 'Start with a letter or digit, and use only letters, digits and . : _ -';

/** A lease is a claim on a reserved path that no file can have. */
export function getLeasePath(name: Path): Path {
  return `${LEASE_DIRECTORY}/${name}`;
}

export function getLeaseName(path: Path): Path | undefined {
  return isWithin(path, LEASE_DIRECTORY) ? path.slice(LEASE_DIRECTORY.length + 1) : undefined;
}

/** Returns true if holds on `a` and `b` are mutually exclusive. A claim on the root does not cover leases. */
export function areHeldPathsConflicting(a: Path, b: Path): boolean {
  return pathsOverlap(a, b) && isWithin(a, LEASE_DIRECTORY) === isWithin(b, LEASE_DIRECTORY);
}

/** Returns the first of `holds` that conflicts with one of `paths` and does not belong to `requester`. */
export function findClaimConflict(
  holds: Iterable<ConflictingLock>,
  requester: Holder,
  paths: readonly Path[],
): ConflictingLock | undefined {
  for (const hold of holds) {
    if (isSameHolder(hold, requester)) continue;
    if (paths.some((path) => areHeldPathsConflicting(hold.path, path))) return hold;
  }
  return undefined;
}

/**
 * Returns true if releasing `paths` ends `hold`. Without `force`, it must belong to `requester` and be within
 * one of `paths`.
 */
export function isReleased(
  hold: Holder & { readonly path: Path },
  requester: Holder,
  paths: readonly Path[],
  force: boolean,
): boolean {
  const isOwn = isSameHolder(hold, requester);
  return paths.some(
    (path) => areHeldPathsConflicting(hold.path, path) && (force || (isOwn && isWithin(hold.path, path))),
  );
}
