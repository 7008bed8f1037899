import type { Path } from '../../core/path.ts';
import type { Version } from '../../core/version.ts';
import type { Holder } from '../../protocol/holder.ts';
import type { DisclosureDecision } from './disclosure.ts';
import type { BaselineRecord, RemoteWrite, UnreadChange, UnscannedSave } from './path-state.ts';
import type { Reason, Restriction } from './reasons.ts';

export type PathEvent =
  // Changes on this disk.
  | {
      readonly type: 'saved';
      readonly actor: string;
      readonly version: Version;
      /** What the file held. Null means the version in HEAD. */
      readonly before: Version | null;
      readonly isLogged: boolean;
      readonly at: number;
    }
  | { readonly type: 'changed'; readonly change: UnreadChange }
  | { readonly type: 'read'; readonly change: UnreadChange }
  /** The file equals HEAD. `version` is null if it is unknown. */
  | { readonly type: 'matches-head'; readonly version: Version | null }
  | { readonly type: 'matches-synced' }
  | {
      readonly type: 'baseline-found';
      readonly statFingerprint: string | undefined;
      readonly isInterrupted?: boolean;
    }
  | { readonly type: 'baseline-updated'; readonly update: Partial<BaselineRecord> }
  | { readonly type: 'baseline-adopted'; readonly actor: string }

  // The privacy check.
  | { readonly type: 'scan-requested'; readonly dueAt: number }
  | { readonly type: 'scanned'; readonly save: UnscannedSave; readonly decision: DisclosureDecision }
  | { readonly type: 'withheld'; readonly actor: string; readonly reason: Reason }
  | { readonly type: 'restricted'; readonly restriction: Restriction }
  | { readonly type: 'restriction-lifted' }

  // The exchange with the host.
  | { readonly type: 'sent' | 'deferred' | 'send-retried' }
  /** The overlay has an entry by this machine. */
  | { readonly type: 'acknowledged'; readonly version: Version; readonly author: Holder }
  | { readonly type: 'overlay-changed' }
  /** The disk has taken in the host's version. `entry` is missing if the overlay has none. */
  | {
      readonly type: 'overlay-matched';
      readonly entry?: { readonly author: Holder; readonly isOursToCommit: boolean };
    }
  | { readonly type: 'write-started'; readonly write: RemoteWrite }
  | { readonly type: 'write-failed'; readonly obstacles?: readonly Path[] }
  | {
      readonly type: 'write-applied';
      readonly version: Version;
      readonly author?: Holder | undefined;
      readonly isInOverlay: boolean;
      /** Missing if the file was not touched, because it already builds on `version`. */
      readonly written?: Version | undefined;
      /** The local change that was merged, and the versions that it was known by. */
      readonly merged?: { readonly actor: string; readonly versions: readonly Version[] } | undefined;
      readonly at: number;
    }
  | {
      readonly type: 'withdrawn';
      readonly entry?: { readonly version: Version; readonly author: Holder } | undefined;
    }
  /** The host lost its overlay. The entry waits for its author to send it again, or this machine sends it. */
  | { readonly type: 'orphaned'; readonly at: number }
  | { readonly type: 'orphan-adopted' }
  | { readonly type: 'synced-dropped' | 'synced-retired' }

  // Moves of HEAD.
  /** Without `version`, the file on disk was committed by name. */
  | { readonly type: 'committed'; readonly version: Version | undefined }
  /** A merge took the version out of HEAD, so it must be committed again. */
  | { readonly type: 'uncommitted' }
  /** `carried` is another machine's version that Git left on disk, and that belongs to the old branch. */
  | { readonly type: 'branch-left'; readonly carried: Version | undefined };
