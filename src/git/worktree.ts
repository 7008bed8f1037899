import { createHash, type Hash } from 'node:crypto';
import type { ConfigCache } from './config-cache.ts';
import type { RealIndex } from './real-index.ts';
import type { GitRunner } from './run-git.ts';
import type { TreeCache } from './tree-cache.ts';

export type ObjectFormat = 'sha1' | 'sha256';

/** The directories of a repo, as absolute UTF-8 strings. */
export interface RepoLayout {
  readonly root: string;
  readonly gitDir: string;
  readonly commonDir: string;
  readonly objectFormat: ObjectFormat;
}

/** A validated repo with its Git runner and caches. */
export interface Worktree extends RepoLayout {
  readonly git: GitRunner;
  readonly configCache: ConfigCache;
  readonly index: RealIndex;
  readonly treeCache: TreeCache;
}

/** Returns a hash that yields the object's id once it is updated with the `size` bytes of content. */
export function createObjectHash({ objectFormat }: Worktree, type: 'tree' | 'blob', size: number): Hash {
  return createHash(objectFormat).update(`${type} ${size}\0`);
}

export function computeObjectId(worktree: Worktree, type: 'tree' | 'blob', bytes: Uint8Array): string {
  return createObjectHash(worktree, type, bytes.length).update(bytes).digest('hex');
}

/** Git resolves the empty tree even if it is not in the object database. */
export function getEmptyTreeId(worktree: Worktree): string {
  return computeObjectId(worktree, 'tree', new Uint8Array());
}

/** Returns the all-zero id, which denotes a missing object. */
export function getZeroId(worktree: Worktree): string {
  return '0'.repeat(getEmptyTreeId(worktree).length);
}
