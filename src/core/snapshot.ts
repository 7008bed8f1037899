import { ABSENT, type Content, type FileMode, type Version, computeVersion } from './version.ts';

/** A file's content with its version. */
export interface Snapshot {
  readonly version: Version;
  readonly content: Content | null;
}

export const ABSENT_SNAPSHOT: Snapshot = { version: ABSENT, content: null };

export function getFileMode(stats: { readonly mode: number }): FileMode {
  return stats.mode & 0o100 ? '100755' : '100644';
}

export function createSnapshot(content: Content | null): Snapshot {
  return { version: computeVersion(content), content };
}
