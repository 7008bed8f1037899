import type { LedgerKind } from './ledger.ts';
import type { SyncState } from './values.ts';

/**
 * The one model that every front end reads. Paths are text, relative to the repo's root. Times are this
 * machine's `Date.now()`. An actor on another machine is named `NAME@MACHINE`. Any string may hold
 * users' words, control characters included.
 */
export interface HiveState {
  /** Differs whenever the rest does. Compare it only for equality. */
  readonly revision: number;
  /** The daemon's. */
  readonly pid: number;
  readonly repo: string;
  readonly mount: string;
  /** The actor that asked. */
  readonly you: string;
  readonly branch: string | null;
  readonly head: string | null;
  readonly sync: SyncState;
  /** Why it is not `synced`, and what to do. */
  readonly syncDetail: string | null;
  readonly autoCommit: boolean;
  readonly autoPush: boolean;
  readonly team: { readonly role: 'alone' } | { readonly role: 'host' | 'member'; readonly address: string };
  readonly actors: readonly ActorView[];
  readonly locks: readonly LockView[];
  readonly claims: readonly ClaimView[];
  readonly leases: readonly LeaseView[];
  /** Saves that are not committed yet, on any machine. */
  readonly uncommitted: readonly { readonly path: string; readonly actor: string }[];
  readonly conflicts: readonly ConflictView[];
  readonly withheld: readonly { readonly path: string; readonly reason: string }[];
  /** Dirty before the mount, and left alone. */
  readonly baseline: readonly { readonly path: string }[];
  /** This machine comes first. */
  readonly machines: readonly MachineView[];
  /** The newest ledger events, oldest first. */
  readonly activity: readonly EventView[];
  /** Decisions and questions that have not been withdrawn. */
  readonly standing: readonly EventView[];
  /** Failures that last, each with its remedy: a commit or a push that keeps failing. */
  readonly problems: readonly string[];
  readonly progress: { readonly task: string; readonly done: number; readonly total: number } | null;
}

export interface ActorView {
  readonly name: string;
  readonly kind: string;
  readonly local: boolean;
  readonly intent: string | null;
  readonly lastActiveAt: number;
}

export interface LockView {
  readonly path: string;
  readonly actor: string;
  readonly since: number;
  readonly waiters: readonly string[];
}

export interface ClaimView extends LockView {
  readonly intent: string;
  readonly expiresAt: number;
}

export interface LeaseView {
  readonly name: string;
  readonly actor: string;
  /** The command line. */
  readonly intent: string;
  readonly since: number;
  readonly waiters: readonly string[];
}

export interface ConflictView {
  readonly id: string;
  readonly path: string;
  /** Whose late save was kept. */
  readonly actor: string;
  readonly at: number;
  readonly reason: string;
  /** Where to read it in the mount. Null when the late save was a delete. */
  readonly copy: string | null;
}

export interface MachineView {
  readonly name: string;
  readonly local: boolean;
  readonly user: string;
  readonly root: string;
  readonly branch: string | null;
  readonly head: string | null;
  readonly upstream: string | null;
  readonly ahead: number;
  readonly behind: number;
  readonly state: SyncState;
  readonly actors: readonly string[];
  readonly dirtyCount: number;
  readonly dirty: readonly { readonly path: string; readonly version: string }[];
}

export interface EventView {
  readonly id: string;
  readonly at: number;
  readonly kind: LedgerKind;
  readonly actor: string;
  readonly text: string;
  readonly paths: readonly string[];
  readonly other: string | null;
  readonly commit: string | null;
  /** Whether `hive undo ID` and `hive diff` take it. */
  readonly undoable: boolean;
}
