import { collectAncestors, getAncestors } from '../../core/ancestors.ts';
import type { Path } from '../../core/path.ts';
import type { CommitId } from '../../git/repo.ts';
import type { HostReplica } from '../host-connection/host-replica.ts';
import type { RepoState } from '../repo-state/repo-state.ts';
import type { PathTable } from '../state/path-table.ts';

/** Why local commits are not reaching the host. */
export interface PublishBlocker {
  readonly cause: 'held' | 'privacy' | 'rejected';
  readonly message: string;
}

export type BranchStatus =
  /** Disconnected, or HEAD has not been compared with the host's head since it moved. */
  | { readonly kind: 'unreconciled' }
  /** HEAD contains `hostHead`, or is meant to replace it. */
  | { readonly kind: 'reconciled'; readonly hostHead: CommitId | null }
  /** HEAD cannot follow the host's head, so the machine works as if it were offline. */
  | { readonly kind: 'stuck'; readonly cause: 'diverged' | 'commits-unavailable'; readonly message: string }
  | {
      readonly kind: 'stuck';
      readonly cause: 'private-file';
      readonly message: string;
      readonly obstacles: readonly Path[];
    };

/** How this machine's branch relates to the host's. `branch/` writes it, and other modules ask what they may do. */
export class BranchState {
  status: BranchStatus = { kind: 'unreconciled' };
  blocker: PublishBlocker | undefined;
  /** The paths that local commits change and the host's head lacks. */
  aheadPaths = new Set<Path>();

  constructor(
    private readonly host: HostReplica,
    private readonly repoState: RepoState,
    private readonly paths: PathTable,
  ) {}

  /** Returns true if commits and locks do not wait for the host. */
  get isStandalone(): boolean {
    const isFirstHeadBlocked = this.host.head === null && this.blocker !== undefined;
    return this.host.connection.isOffline || this.status.kind === 'stuck' || isFirstHeadBlocked;
  }

  /** Returns true if saves may be sent and applied. That does not wait for the host's newest commits. */
  get canExchangeSaves(): boolean {
    return this.status.kind === 'reconciled' && this.host.listsAllChanges && this.repoState.isGitIdle;
  }

  /** Returns true if HEAD contains the host's current head. */
  get isUpToDate(): boolean {
    return (
      this.canExchangeSaves && this.status.kind === 'reconciled' && this.status.hostHead === this.host.head
    );
  }

  /** Returns true if this disk has all that the host has, except where a private file is in the way. */
  get isCaughtUp(): boolean {
    return this.isUpToDate && !this.paths.has('remote', 'pending', 'applying');
  }

  /** Returns true if the two heads differ, and are about to become one. */
  get isConverging(): boolean {
    const { host, repoState } = this;
    return (
      host.isOnBranch &&
      repoState.isGitIdle &&
      repoState.head !== host.head &&
      this.status.kind !== 'stuck' &&
      !this.blocker
    );
  }

  /** Returns true if the disk has taken in the host's newest version of `path`. */
  isCurrent(path: Path): boolean {
    const { synced } = this.paths.get(path);
    const newest = this.host.overlay.get(path) ?? this.host.unfollowed.get(path);
    if (newest) return synced !== undefined && synced.version === newest.version;
    return !synced || synced.orphanedAt !== undefined;
  }

  /** Returns true if a local commit changes `path` in a way that no synced version contains. */
  hasUnsyncedCommit(path: Path): boolean {
    const status = this.paths.get(path).synced?.status;
    return this.aheadPaths.has(path) && status !== 'applied' && status !== 'committed';
  }

  /** Returns the paths that are not current, and are files where `files` need directories, or the reverse. */
  listOutdatedOverlaps(files: ReadonlySet<Path>): Path[] {
    const outdated = [...this.paths.list('remote'), ...this.host.unfollowed.keys()];
    if (outdated.length === 0) return [];
    const directories = collectAncestors(files);
    const isOverlap = (path: Path): boolean =>
      directories.has(path) || getAncestors(path).some((ancestor) => files.has(ancestor));
    return outdated.filter((path) => isOverlap(path) && !this.isCurrent(path));
  }
}
