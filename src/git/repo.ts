import type { Path } from '../core/path.ts';
import type { TrackedPaths } from '../core/tracked.ts';
import type { Content } from '../core/version.ts';

export type CommitId = string;

/** Called with the number of files processed and the total. */
export type ProgressCallback = (done: number, total: number) => void;

export interface HeadState {
  /** Null when HEAD is detached. */
  readonly branch: string | null;
  /** Null before the first commit. */
  readonly head: CommitId | null;
  /** A description of the operation in progress: `a merge`, `a rebase`, `unmerged files`. */
  readonly operation: string | null;
}

export interface CommitInfo {
  readonly id: CommitId;
  readonly parents: readonly CommitId[];
  readonly subject: string;
  /** The values of the `Hive-Actor` trailers. Empty for a manual commit. */
  readonly actors: readonly string[];
  /** The paths changed against the first parent. Empty for a merge commit. */
  readonly paths: readonly Path[];
}

export interface CommitFile {
  readonly path: Path;
  /**
   * Returns the content in worktree form, or null to delete `path`. The file on disk is then never read.
   * Without `load`, the content is read from disk.
   */
  readonly load?: () => Promise<Content | null>;
}

export interface Filter {
  readonly name: string;
  readonly isConfigured: boolean;
}

export interface MergeResult {
  readonly commit: CommitId;
  /** The conflicting paths. For these, `commit` has the content of `ours`. */
  readonly conflicts: readonly Path[];
  /** The paths that differ between `ours` and `commit`. */
  readonly changed: readonly Path[];
}

/**
 * The Git operations of the sync engine. No method writes a worktree file or prompts, and only `push` runs a
 * hook. A null commit denotes the empty tree.
 */
export interface Repo {
  getHeadState(): Promise<HeadState>;
  /** Returns the names of the local branches. */
  listBranches(): Promise<string[]>;
  /**
   * Returns true if `index.lock` exists, or an external mutating Git command is running in the repo outside
   * the mount.
   */
  isBusy(): Promise<boolean>;
  listTrackedPaths(): Promise<TrackedPaths>;
  /** Returns the subset of `paths` currently flagged skip-worktree or assume-unchanged. */
  findSkipWorktreePaths(paths: readonly Path[]): Promise<Path[]>;
  /**
   * Returns the files and symlinks, at or below `scope` if given, that `git status` reports as staged,
   * modified or untracked. Never takes the index lock.
   */
  listDirtyPaths(scope?: readonly Path[]): Promise<Path[]>;
  /**
   * Writes the index as a tree, whose id `checkout` accepts as `commit`. Returns null if there are unmerged
   * entries.
   */
  writeIndexTree(): Promise<CommitId | null>;
  /**
   * Returns the content that a checkout of `commit` would write for each path, with filters applied, or null
   * if it has no such file. The result is truncated after the file that exceeds `maxBytes` in total.
   */
  checkout(commit: CommitId | null, paths: readonly Path[], maxBytes?: number): Promise<(Content | null)[]>;
  /**
   * Runs the clean filter of `path` on `bytes`. For Git LFS, this stores the content for a later checkout.
   */
  runCleanFilter(path: Path, bytes: Uint8Array): Promise<void>;
  /** Returns the subset of `paths` whose `filter` attribute names a filter that is not configured. */
  findMissingFilterPaths(paths: readonly Path[]): Promise<Path[]>;
  /** Returns, by path, the filters that may encrypt or strip content, such as git-crypt and nbstripout. */
  getRedactingFilters(paths: readonly Path[]): Promise<Map<Path, Filter>>;
  /** Returns the tracked files whose filter is redacting and configured. */
  listRedactedFiles(): Promise<Path[]>;
  /** Returns the subset of `paths` that are files or symlinks in `commit`. */
  findPathsInCommit(commit: CommitId | null, paths: readonly Path[]): Promise<Set<Path>>;
  /** Returns the paths that differ between `from` and `to`, including submodules. */
  diff(from: CommitId | null, to: CommitId | null): Promise<Path[]>;
  /** Returns the subset of `paths` that the sparse checkout excludes and that are not on disk. */
  findSparseExcluded(paths: readonly Path[]): Promise<Path[]>;

  /** Writes `file` to the object database, so that a later commit only has to hash it. */
  prewriteBlob(head: CommitId | null, file: Required<CommitFile>): Promise<void>;
  /**
   * Creates a commit on `parent` with `files`, as `git add` and `git commit` would, without updating any ref.
   * Returns null if the tree is unchanged. An error thrown by `load` propagates unchanged.
   */
  buildCommit(
    parent: CommitId | null,
    files: readonly CommitFile[],
    message: string,
    onProgress?: ProgressCallback,
  ): Promise<CommitId | null>;
  /**
   * Updates `branch` from `from` to `to`, and resets the index entries of the changed paths and `alsoReset`.
   * Returns false, with no changes, if `branch` is not checked out at `from` or a Git lock is held. Once
   * started it completes even if the daemon is killed. The files on disk may differ from `to`, or be written
   * concurrently.
   */
  moveHead(
    branch: string,
    from: CommitId | null,
    to: CommitId,
    alsoReset?: readonly Path[],
  ): Promise<boolean>;

  /** Returns true if `commit` and all objects reachable from it exist locally. */
  hasCommit(commit: CommitId): Promise<boolean>;
  /** Returns true if `ancestor` is `descendant` or is reachable from it. Throws if either commit is missing. */
  isAncestor(ancestor: CommitId, descendant: CommitId): Promise<boolean>;
  /** Returns the best common ancestor of `a` and `b`, or null for unrelated histories. */
  findMergeBase(a: CommitId, b: CommitId): Promise<CommitId | null>;
  /** Returns the parentless commits reachable from `commit`. */
  listRootCommits(commit: CommitId): Promise<CommitId[]>;
  /** Returns the newest `limit` commits of `exclude..to`, parents first. */
  listCommits(exclude: CommitId | null, to: CommitId, limit?: number): Promise<CommitInfo[]>;
  /**
   * Like `listCommits`, for commits reachable from `to` but not from a remote-tracking branch or `excluded`.
   * Unknown ids in `excluded` are ignored.
   */
  listUnpushedCommits(to: CommitId, limit: number, excluded?: readonly CommitId[]): Promise<CommitInfo[]>;
  /** Returns the full message of each of `commits`, in order. */
  readCommitMessages(commits: readonly CommitId[]): Promise<string[]>;
  /** Returns true if `refs/stash` exists. */
  hasStash(): Promise<boolean>;
  /** A three-way merge outside the worktree. Binary files and package lock files are never line-merged. */
  merge(plan: {
    readonly base: CommitId | null;
    readonly ours: CommitId;
    readonly theirs: CommitId;
    readonly parents: readonly CommitId[];
    /** The commit message, or a commit to copy the message and author from. */
    readonly describe: { readonly message: string } | { readonly like: CommitId };
  }): Promise<MergeResult>;
  /**
   * Creates a commit on `parent` with `paths` copied from `source`. Returns null if the tree is unchanged.
   */
  pickPaths(
    parent: CommitId | null,
    source: CommitId,
    paths: readonly Path[],
    message: string,
  ): Promise<CommitId | null>;
  /** Creates a ref that keeps `commit` reachable after it is removed from the branch. */
  retainCommit(commit: CommitId): Promise<void>;
  /**
   * Yields each file that `commits` add or modify, in order. `previous` is its content in the first parent.
   */
  readAddedFiles(
    commits: readonly CommitInfo[],
  ): AsyncIterable<{ commit: CommitId; path: Path; bytes: Uint8Array; previous: Uint8Array | null }>;

  /**
   * Returns a non-thin pack of the objects reachable from `to` but not from `haves`, or null if it exceeds
   * `MAX_PACK_BYTES`. Unknown `haves` are ignored. With `comparedTo`, the pack also contains both commits and
   * both sides of every differing tree, so that the changed paths can be computed from it alone.
   */
  pack(to: CommitId, haves: readonly CommitId[], comparedTo?: CommitId): Promise<Uint8Array | null>;
  /** Verifies `pack` and adds its objects to the object database. */
  unpack(pack: Uint8Array): Promise<void>;

  /**
   * Returns the upstream of `branch` as last fetched, or null if it has none. `forkPoint` is the newest
   * upstream commit that the branch has ever contained.
   */
  getUpstream(branch: string): Promise<{
    name: string;
    head: CommitId | null;
    forkPoint: CommitId | null;
    ahead: number;
    behind: number;
  } | null>;
  fetchUpstream(branch: string): Promise<void>;
  /**
   * Pushes without force, and sets the upstream if there is none. Returns `behind` for a non-fast-forward;
   * other failures throw.
   */
  push(branch: string, commit: CommitId): Promise<'pushed' | 'behind'>;
}
