import type { Path } from './path.ts';

export interface TrackedPaths {
  /** Files and symlinks in the index or in HEAD. */
  readonly files: readonly Path[];
  /** Files in the index but not in HEAD. */
  readonly added: readonly Path[];
  /** Added files with the content of a removed file, as after `git mv`. */
  readonly moved: readonly { readonly from: Path; readonly path: Path }[];
  /** Files removed from the index but still on disk, as after `git rm --cached`. */
  readonly released: readonly Path[];
  readonly submodules: readonly Path[];
}
