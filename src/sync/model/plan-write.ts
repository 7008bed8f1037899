import type { Path } from '../../core/path.ts';
import { createSnapshot, type Snapshot } from '../../core/snapshot.ts';
import type { Content, Version } from '../../core/version.ts';
import { mergeContent } from '../../merge/merge-content.ts';

export interface WriteInputs {
  readonly path: Path;
  readonly incoming: Snapshot;
  /** The version that `incoming` was built on, if that is known. */
  readonly incomingBase: Version | null;
  readonly disk: Snapshot;
  /** The content that the local change was built on. Undefined if it is no longer stored. */
  readonly base: Content | null | undefined;
  readonly isWithheld: boolean;
}

export type WritePlan =
  | { readonly action: 'write'; readonly snapshot: Snapshot }
  /** The local change is stored as a conflict, and the incoming version replaces it. */
  | { readonly action: 'conflict' }
  /** The file is private: it does not descend from any shared version. */
  | { readonly action: 'block' };

/** Decides what a file with a local change holds after a version from elsewhere arrives. */
export function planWrite({ path, incoming, incomingBase, disk, base, isWithheld }: WriteInputs): WritePlan {
  if (disk.version === incoming.version || disk.version === incomingBase)
    return { action: 'write', snapshot: incoming };
  if (isWithheld && base === null && disk.content) return { action: 'block' };
  const result = base === undefined ? 'overlap' : mergeContent(path, base, incoming.content, disk.content);
  return result === 'overlap'
    ? { action: 'conflict' }
    : { action: 'write', snapshot: createSnapshot(result.merged) };
}
