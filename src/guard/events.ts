import type { Actor } from '../agents/identity.ts';
import type { Path } from '../core/path.ts';
import type { Snapshot } from '../core/snapshot.ts';
import type { Content, FileMode, Version } from '../core/version.ts';
import type { PathClass } from '../paths/classifier.ts';

/** The actor name for changes made directly in the repo, bypassing the mount. */
export const OUTSIDE_ACTOR = 'outside';

/**
 * The actor that blocks an operation, by its display name on this machine.
 * - `git`: its whole-tree Git command owns or has reserved the worktree.
 * - `uncommitted`: its uncommitted change blocks a whole-tree Git command.
 * - `recent`: its recent save blocks a branch switch.
 */
export interface Blocker {
  readonly actor: string;
  readonly path: Path;
  readonly by: 'lock' | 'claim' | 'git' | 'uncommitted' | 'recent' | 'sync';
}

export interface GuardClaim {
  readonly actor: string;
  readonly path: Path;
  readonly local: boolean;
  readonly expiresAt: number;
}

/**
 * How a lock on an existing file is granted.
 * - `standalone`: locally, as there is no host.
 * - `delegated`: locally, under a delegation from the host.
 * - `request`: by the host, through a `lock-requested` event.
 */
export type LockMode = 'standalone' | 'delegated' | 'request';

/** A rename of `from` onto `path`, which has a change that `actor` may not have read. */
export interface StaleSaveCheck {
  readonly from: Path;
  readonly path: Path;
  readonly actor: string;
  /**
   * - `merge`: `actor` has read only older versions, most recently `base`.
   * - `erasure`: it has read both `current` and `base`, so the save may revert the change between them.
   * - `refused`: the save cannot be merged, as after a torn read or an ESTALE with no new read.
   */
  readonly kind: 'merge' | 'erasure' | 'refused';
  readonly base: Version | undefined;
  /** The content at `path`. Undefined if it was not captured. */
  readonly current: Snapshot | undefined;
  /** The content at `from`. Undefined if it was not captured. */
  readonly submitted: Snapshot | undefined;
  readonly changedBy: string;
}

/** `accepted` performs the rename, `refused` fails it with ESTALE, and a merge replaces its content. */
export type StaleSaveResult = 'accepted' | 'refused' | StaleSaveMerge;

export interface StaleSaveMerge {
  readonly merged: NonNullable<FileWrite['content']>;
  /** The version that the actor wrote, before the merge. */
  readonly submitted: Version;
}

/** The classifier's result for one path. */
export interface PathClassification {
  readonly class: PathClass;
  readonly tracked: boolean;
}

/** A completed change to one non-local path through the mount. */
export interface SaveEvent {
  readonly type: 'saved';
  readonly path: Path;
  readonly actor: string;
  /** `before` or `after` is undefined if that content was not captured. */
  readonly before: Snapshot | undefined;
  readonly after: Snapshot | undefined;
  /** The source path of a rename or hard link. */
  readonly from: Path | undefined;
  /** Set if the rename took the file out from under an ignore rule: the new name of the topmost path that was local. */
  readonly ignoredRoot?: Path | undefined;
  /** Set for edits of existing files, to save the engine a `classifyPaths` round trip. */
  readonly classification?: PathClassification | undefined;
}

/** Events for the sync engine, delivered in order. Each increments the event sequence by one. */
export type GuardEvent =
  | SaveEvent
  /**
   * A whole-tree Git command or an external process changed `paths`, which need a rescan. A path may be a
   * directory, and `''` is the whole worktree.
   */
  | {
      readonly type: 'paths-modified';
      readonly actor: string;
      readonly paths: readonly Path[];
      readonly isBranchSwitch?: boolean;
    }
  /**
   * A whole-tree Git command is about to overwrite `path`. Emitted only for a baseline file, whose content
   * Git lacks, and for a file with readers, whose stale saves need `before` as the merge base.
   */
  | { readonly type: 'git-overwrite'; readonly path: Path; readonly actor: string; readonly before: Snapshot }
  /** A change to a baseline file that could not be captured is deferred until `completeBackup`. */
  | { readonly type: 'backup-requested'; readonly path: Path }
  /** HEAD, a ref or the index may have changed. `commandExited`: a mutating Git command in the mount exited. */
  | { readonly type: 'git-changed'; readonly commandExited: boolean }
  /** `.git/config` changed. */
  | { readonly type: 'config-changed' }
  /** A nested repo's `.git` was removed or renamed, so its files are no longer local. */
  | { readonly type: 'nested-repo-removed' }
  /** The untracked file `path` has a secret's file name. `template` is the content of its tracked template, if any. */
  | {
      readonly type: 'secret-file-detected';
      readonly path: Path;
      readonly snapshot: Snapshot;
      readonly template: Uint8Array | undefined;
    }
  /** A local actor acquired the lock on `path`. */
  | {
      readonly type: 'lock-acquired';
      readonly actor: string;
      readonly path: Path;
      /** False if the host granted the lock, or if the path is new or secret. */
      readonly shouldNotifyHost: boolean;
      readonly tracked: boolean;
    }
  /** A local lock was released, by the guard or by an RPC. */
  | { readonly type: 'lock-released'; readonly path: Path }
  /** An operation is deferred until `completeLockRequest` grants or denies the locks on `paths`. */
  | {
      readonly type: 'lock-requested';
      readonly id: number;
      readonly actor: string;
      readonly paths: readonly Path[];
      /** The subset of `paths` that Git does not track, whose names may be private. */
      readonly untracked: readonly Path[];
    }
  /** A rename is deferred until `completeStaleSaveCheck`. */
  | { readonly type: 'stale-check-requested'; readonly id: number; readonly check: StaleSaveCheck }
  /** An operation failed with EBUSY, or with ESTALE if `cause.by` is `stale`. */
  | {
      readonly type: 'operation-refused';
      readonly actor: string;
      /** The refused path, or the title of the refused Git command. */
      readonly target: { readonly path: Path } | { readonly command: string };
      readonly cause: Blocker | { readonly by: 'stale'; readonly actor: string };
    }
  /** An actor made its first identified request, or it exited or was evicted. */
  | { readonly type: 'actor-started' | 'actor-ended'; readonly actor: Actor }
  /** `text` was written to `.hive/control`. Reads wait for `GeneratedDirectory.sendResponse`. */
  | {
      readonly type: 'control-request';
      readonly id: number;
      readonly actor: string;
      readonly pid: number;
      readonly text: string;
    }
  /** `path`, relative to `.hive/`, was opened for reading. Reads wait for `GeneratedDirectory.sendResponse`. */
  | {
      readonly type: 'generated-file-opened';
      readonly id: number;
      readonly actor: string;
      readonly path: Path;
    }
  /** The client closed the file of request `id` before the response was sent. */
  | { readonly type: 'client-closed'; readonly id: number };

export interface FileWrite {
  readonly path: Path;
  /** Null deletes the file. Large content is staged in a file beforehand, off the serving thread. */
  readonly content: Content | { readonly mode: FileMode; readonly staged: string } | null;
  readonly version: Version;
  readonly actor: string;
  /** The content comes from a commit, so `path` becomes tracked regardless of the ignore rules. */
  readonly committed: boolean;
  /** A file that is not shared is replaced only if it has this version. */
  readonly replaces?: Version | 'any' | undefined;
}

/**
 * - `{ before }`: applied, or `path` already had the version. `before` is undefined if it was not captured.
 * - `busy`: `path` is open for writing or changed after `eventSequence`, or a Git command intervened.
 * - `private`: a file that is not shared is at `path`. `ignored`: `path` is never shared on this machine.
 * - `blocked`: a directory is at `path`, or a file or symlink is at one of its ancestors.
 */
export type FileWriteResult =
  | { readonly before: Snapshot | undefined }
  | 'busy'
  | 'private'
  | 'ignored'
  | 'blocked'
  | { readonly error: string };

export function isWriteApplied(result: FileWriteResult | undefined): boolean {
  return typeof result === 'object' && 'before' in result;
}
