import { MAX_FILE_BYTES, MAX_NEW_FILE_BYTES } from '../../core/limits.ts';
import type { Path } from '../../core/path.ts';
import type { Filter } from '../../git/repo.ts';
import type { PathClass } from '../../paths/classifier.ts';
import { isLocalContent } from '../../paths/names.ts';
import { isSafePath } from '../../protocol/safe-path.ts';
import type { SecretScanner } from '../ports.ts';
import type { Reason, Restriction } from './reasons.ts';

const CONFLICT_MARKERS = ['<<<<<<< ', '=======', '>>>>>>> '];

/** `local` is dropped without a record. A `Reason` withholds the change. */
export type DisclosureDecision = 'shared' | 'commit-only' | 'local' | Reason;

/** A file version that may leave the machine, as a save or in a commit. */
export interface DisclosureCandidate {
  readonly path: Path;
  readonly pathClass: PathClass;
  /** Git tracks the path, or an earlier version of it was shared. */
  readonly isKnown: boolean;
  readonly restriction: Restriction | undefined;
  readonly filter: Filter | undefined;
  readonly isSkipWorktree: boolean;
}

export interface ContentCheck extends Pick<SecretScanner, 'findSecret'> {
  /** Returns the secret file whose lines `bytes` hold and the previous version does not. */
  findSecretLines(
    bytes: Uint8Array,
    loadPrevious: () => Promise<Uint8Array | null>,
  ): Promise<Path | undefined>;
}

/** The rules that need no content. They apply to saves, to manual commits and to pushes. */
export function evaluatePath({
  path,
  pathClass,
  isKnown,
  restriction,
  filter,
  isSkipWorktree,
}: DisclosureCandidate): Reason | undefined {
  if (restriction && !(restriction.code === 'filter-required' && filter?.isConfigured)) return restriction;
  if (!isKnown && pathClass === 'secret') return { code: 'secret-name' };
  if (isSkipWorktree) return { code: 'skip-worktree' };
  if (!isSafePath(path)) return { code: 'unsafe-name' };
  return filter && !filter.isConfigured ? { code: 'filter-missing', detail: filter.name } : undefined;
}

/** The rules on content. They apply to saves, to manual commits and to pushes. */
export async function evaluateContent(
  check: ContentCheck,
  path: Path,
  bytes: Uint8Array,
  loadPrevious: () => Promise<Uint8Array | null>,
): Promise<Reason | undefined> {
  if (bytes.length > MAX_FILE_BYTES) return { code: 'too-large' };
  const detail = await check.findSecret(path, bytes, loadPrevious);
  if (detail) return { code: 'secret-content', detail };
  const source = await check.findSecretLines(bytes, loadPrevious);
  return source === undefined || source === path ? undefined : { code: 'secret-lines', source };
}

/** Decides a save, which nobody has reviewed: size, conflict markers and by-products count too. Null `bytes` is a delete. */
export async function evaluateSave(
  check: ContentCheck,
  candidate: DisclosureCandidate,
  bytes: Uint8Array | null,
  loadPrevious: () => Promise<Uint8Array | null>,
): Promise<DisclosureDecision> {
  const { path, pathClass, isKnown, restriction, filter, isSkipWorktree } = candidate;
  if (!isKnown && (pathClass === 'local' || !bytes || isLocalContent(path, bytes))) return 'local';
  const cleared = filter?.isConfigured ? 'commit-only' : 'shared';
  // The deleted file may be the private one, and not the team's.
  if (!bytes && restriction?.code === 'private-file') return restriction;
  if (!bytes) return isSkipWorktree ? { code: 'skip-worktree' } : cleared;
  const reason = evaluatePath(candidate) ?? (await evaluateContent(check, path, bytes, loadPrevious));
  if (reason) return reason;
  return hasConflictMarkers(bytes) && !hasConflictMarkers(await loadPrevious())
    ? { code: 'conflict-markers' }
    : cleared;
}

/** Returns why a file of `size` bytes is withheld without being read. */
export function evaluateSize(size: number, isTracked: boolean): Reason | undefined {
  if (size > MAX_FILE_BYTES) return { code: 'too-large' };
  return !isTracked && size > MAX_NEW_FILE_BYTES ? { code: 'new-too-large' } : undefined;
}

function hasConflictMarkers(bytes: Uint8Array | null): boolean {
  if (!bytes) return false;
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return CONFLICT_MARKERS.every(
    (marker) => buffer.includes(`\n${marker}`) || buffer.toString('latin1', 0, marker.length) === marker,
  );
}
