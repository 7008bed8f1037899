import type { Clock } from '../core/clock.ts';
import type { Path } from '../core/path.ts';
import type { Snapshot } from '../core/snapshot.ts';
import type { Store } from '../core/store.ts';
import type { Repo } from '../git/repo.ts';
import type { GuardCommands } from '../guard/commands.ts';

/** A proxy for an object on another thread. Calls execute in order. */
export type Remote<Local> = {
  [Name in keyof Local]: Local[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Result>
    : never;
};

export interface FileStat {
  readonly size: number;
  /** Changes whenever the file does. */
  readonly fingerprint: string;
}

/** Reads the real repo's files from the main thread. */
export interface WorktreeReader {
  /** Returns null if there is no file or symlink at `path`. */
  stat(path: Path): Promise<FileStat | null>;
  read(path: Path): Promise<Snapshot>;
  /** Returns the ignored files and directories that exist now. */
  listIgnored(): Promise<Path[]>;
  /** Gives the guard Git's global ignore rules, if they have changed. No watcher covers them. */
  refreshIgnoreRules(): Promise<void>;
}

export interface SecretScanner {
  /** Returns a description that is safe to show, if `bytes` hold a secret that the previous version does not. */
  findSecret(
    path: Path,
    bytes: Uint8Array,
    loadPrevious: () => Promise<Uint8Array | null>,
  ): Promise<string | null>;
  redactSecrets(text: string): Promise<string>;
}

export interface SyncSettings {
  readonly name: string;
  readonly user: string;
  readonly root: string;
  readonly autoCommit: boolean;
  readonly quietMs: number;
  readonly autoFastForward: boolean;
  readonly autoPush: boolean;
}

/** Git's operations that move content off the machine. Only `Egress` has them. */
export type RepoExport = Pick<Repo, 'pack' | 'push'>;

/** All I/O of the sync engine, so that the simulator can replace it. */
export interface SyncPorts {
  readonly guard: Remote<GuardCommands>;
  readonly files: WorktreeReader;
  readonly repo: Repo;
  readonly store: Store;
  readonly scanner: SecretScanner;
  readonly clock: Clock;
  readonly settings: SyncSettings;
  readonly createId: () => string;
  /** Receives unexpected failures. */
  readonly onError: (error: unknown) => void;
}
