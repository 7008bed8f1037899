import type { Path } from '../../core/path.ts';
import type { Version } from '../../core/version.ts';
import type { Holder } from '../../protocol/holder.ts';
import type { Reason, ReasonCode, Restriction } from './reasons.ts';

/** The author of a version that was written from a commit. */
export const GIT_AUTHOR: Holder = { actor: 'Git', machine: '' };

/** The last version of a path that this disk and the host's overlay both had. */
export interface SyncedVersion {
  readonly version: Version;
  readonly author: Holder;
  /**
   * - `applied`: on disk, and not in HEAD.
   * - `committed`: HEAD has exactly this version. `superseded`: HEAD has a later one.
   * - `withdrawn`: it leaves the overlay without a commit.
   * - `stray`: written from a commit that HEAD has not moved to. It was never in the overlay.
   */
  readonly status: 'applied' | 'committed' | 'superseded' | 'withdrawn' | 'stray';
  /** When the host was found to have lost its overlay. */
  readonly orphanedAt?: number | undefined;
}

interface ChangeOnDisk {
  readonly actor: string;
  /** The common ancestor for a merge with another machine's version. Null means the version in HEAD. */
  readonly base: Version | null;
}

export interface UnscannedSave extends ChangeOnDisk {
  readonly kind: 'unscanned';
  readonly version: Version;
  /** The `before` of its ledger event. It is never a withheld version. */
  readonly before: Version | null;
  readonly isLogged: boolean;
  readonly dueAt: number;
  /** Why the version that it replaced was withheld, if it was. */
  readonly previousReason?: ReasonCode | undefined;
}

/** `deferred` waits for another machine. `commit-only` has a Git filter or repeats a secret in HEAD. */
export interface ScannedSave extends ChangeOnDisk {
  readonly kind: 'unsent' | 'sent' | 'deferred' | 'commit-only';
  readonly version: Version;
}

export interface WithheldChange extends ChangeOnDisk {
  readonly kind: 'withheld';
  readonly reason: Reason;
}

/** A dirty file that Hive did not see being saved. It is listed, and neither sent nor committed. */
export interface BaselineChange extends ChangeOnDisk {
  readonly kind: 'baseline';
  /** ABSENT for a deleted file. Undefined if the file must be read again. */
  readonly statFingerprint: string | undefined;
  /** It changed just before a crash, so it may be half written. */
  readonly isInterrupted: boolean;
}

/** How the file on disk differs from the last version that the host has. */
export type LocalChange = UnscannedSave | ScannedSave | WithheldChange | BaselineChange;

/** The path, or something below it, changed and the guard did not capture the content. */
export interface UnreadChange {
  readonly actor: string;
  readonly source: 'mount' | 'git' | 'switch' | 'external';
  /** The path that it was renamed or linked from. */
  readonly from?: Path | undefined;
}

/** A version from the overlay, or without `author` from a commit, and the result of merging it into the file. */
export interface RemoteWrite {
  readonly version: Version;
  readonly author?: Holder | undefined;
  readonly written: Version;
}

export type RemoteState =
  | { readonly kind: 'pending' }
  /** A write-ahead record, so that after a crash the file is not taken for a local change. */
  | ({ readonly kind: 'applying' } & RemoteWrite)
  /** `obstacles` are files that are not shared, at the path or where it needs a directory. */
  | { readonly kind: 'blocked'; readonly obstacles: readonly Path[] };

/** One actor's consecutive saves that passed the scan and are not committed. */
export interface PendingChange {
  readonly actor: string;
  readonly before: Version | null;
  readonly after: Version;
  readonly isCommitOnly?: boolean | undefined;
}

/** What Hive knows of a file's baseline content, which neither Git nor the ledger has. */
export interface BaselineRecord {
  readonly backup?: Version | undefined;
  /** A stash or a Git operation in progress may bring the content back. */
  readonly mayReturn: boolean;
  /** The index may hold yet another version. */
  readonly mayBeStaged: boolean;
  /** The actor whose change replaced the backup, until the ledger has that change. */
  readonly replacedBy?: string | undefined;
}

/** All that the sync engine knows of one path. With no fields, the disk, HEAD and the host agree. */
export interface PathState {
  readonly synced?: SyncedVersion | undefined;
  readonly local?: LocalChange | undefined;
  readonly unread?: UnreadChange | undefined;
  readonly remote?: RemoteState | undefined;
  /** Oldest first, and never empty. */
  readonly pending?: readonly PendingChange[] | undefined;
  readonly restriction?: Restriction | undefined;
  readonly baseline?: BaselineRecord | undefined;
}

export function isSave(local: LocalChange | undefined): local is UnscannedSave | ScannedSave {
  return local !== undefined && 'version' in local;
}

/** Returns why the file on disk is withheld, or was until a save that is not scanned yet. */
export function getReasonCode(local: LocalChange | undefined): ReasonCode | undefined {
  return local?.kind === 'withheld'
    ? local.reason.code
    : local?.kind === 'unscanned'
      ? local.previousReason
      : undefined;
}

/** Returns true if the file on disk is withheld or is a baseline. */
export function isHeldBack({ local }: PathState): boolean {
  return local !== undefined && !isSave(local);
}

/** Returns true if a save has not reached the host, and is meant to reach it through the overlay. */
export function hasUnacknowledgedSave({ local }: PathState): boolean {
  return isSave(local) && local.kind !== 'commit-only';
}

/** Returns true if the overlay no longer needs this version, so that the next ref update removes it. */
export function isRetired(synced: SyncedVersion | undefined): boolean {
  return synced !== undefined && synced.status !== 'applied' && synced.status !== 'stray';
}

/** Returns the version on disk, or null if that is the version in HEAD or is held back. */
export function getDiskVersion({ local, synced }: PathState): Version | null {
  if (local) return isSave(local) ? local.version : null;
  return synced && !isRetired(synced) ? synced.version : null;
}

/** Returns the base of the local change, or the base that a new one would have. */
export function getBaseVersion(state: PathState): Version | null {
  return state.local ? state.local.base : getDiskVersion(state);
}

/** Returns the stored versions that the path needs for a merge, a commit or an undo. */
export function listReferencedVersions({
  local,
  synced,
  pending = [],
  baseline,
}: PathState): (Version | null)[] {
  return [
    local?.base ?? null,
    isSave(local) ? local.version : null,
    synced?.version ?? null,
    baseline?.backup ?? null,
    ...pending.flatMap(({ before, after }) => [before, after]),
  ];
}
