import type { Path } from '../core/path.ts';

/**
 * The interface between the filesystem and Hive's policy. The filesystem requests authorization before each change
 * and reports the result. All methods run synchronously on the serving thread, which has no event loop.
 */
export interface Gate {
  /**
   * Called for each read-only open; this is the hottest path. `isOutdated` means that the file being opened was
   * replaced after the caller's lookup.
   */
  authorizeRead(
    caller: Caller,
    path: Path,
    isOutdated: boolean,
  ): DenialCode | typeof WAIT | Reader | undefined;
  /** Called before each modification, except those made through an already authorized write handle. */
  authorizeChange(caller: Caller, change: Change): DenialCode | typeof WAIT | Permit;
  /** Called when a file that `reader` has open is overwritten or truncated. */
  onOverwrite(reader: Reader, path: Path): void;
  /** Called when `path` changed in the repo, bypassing the mount. `''` means that any path may have changed. */
  onExternalChange(path: Path): void;
  /** Returns whether to watch `directory` for external changes even if the kernel has never looked it up. */
  shouldWatch(directory: Path): boolean;
  readonly generated: GeneratedFiles;
  /** Handles a message from the main thread. */
  receive(message: unknown): void;
  /**
   * Called when the request queue becomes empty, every few milliseconds under load, and after the returned delay in
   * milliseconds. `Infinity` sets no timer.
   */
  tick(): number;
}

/** The filesystem operations available to the gate. */
export interface Mount {
  /** Another thread passes this to `signalEventFd` to have messages received and deferred requests retried. */
  readonly wakeupFd: number;
  /** Redispatches every request deferred with WAIT, after the current call returns. */
  retryDeferredRequests(): void;
  /** Processes all pending external changes: invalidates caches and calls `onExternalChange`. */
  processExternalChanges(): void;
  /**
   * Reports that Hive has replaced, created or removed `path` in the repo. Invalidates caches and notifies file
   * watchers on the mount, without calling `onExternalChange`.
   */
  notifyWriteApplied(path: Path): void;
  /** Re-evaluates `Gate.shouldWatch`, as after a change to the ignore rules. The traversal is incremental. */
  refreshWatches(): void;
  /** Frees the nodes of Git objects that have not been opened since the last call. */
  dropIdleObjects(): void;
  post(message: unknown): void;
}

export interface Caller {
  /** A thread id, or 0 if the kernel supplies none. */
  readonly tid: number;
  /** When this request first arrived, by `Date.now()`. It stays the same when the request is retried. */
  readonly arrivedAt: number;
}

/** The actor that `authorizeRead` identified as the caller. */
export interface Reader {
  readonly name: string;
}

/** Defers the request until `Mount.retryDeferredRequests`. */
export const WAIT = Symbol('wait');

export type DenialCode = 'EBUSY' | 'ESTALE' | 'EPERM';

export type EntryType = 'file' | 'symlink' | 'directory' | 'special';

/** `aliases` are the paths of the file's other known hard links. */
export type Change =
  | {
      readonly kind: 'open';
      readonly path: Path;
      readonly aliases: readonly Path[];
      readonly append: boolean;
      /** Whether the handle can also read the file's existing content. */
      readonly reads: boolean;
    }
  | { readonly kind: 'truncate' | 'attributes'; readonly path: Path; readonly aliases: readonly Path[] }
  | { readonly kind: 'create'; readonly path: Path; readonly type: EntryType }
  | { readonly kind: 'remove'; readonly path: Path; readonly type: EntryType }
  | { readonly kind: 'link'; readonly from: Path; readonly path: Path; readonly aliases: readonly Path[] }
  | {
      readonly kind: 'rename';
      readonly from: Path;
      readonly path: Path;
      readonly type: EntryType;
      readonly exchange: boolean;
    };

/** A file's content as written through the mount, regardless of later changes on disk. */
export interface WrittenContent {
  readonly mode: number;
  readonly bytes: Uint8Array;
}

export interface Permit {
  /** Whether to pass `written` to `finish`. It is available only if the handle wrote the entire file. */
  readonly needsContent?: boolean;
  /** If set, the open invalidates the page cache, and this is called for each READ on the handle. */
  readonly onRead?: (() => void) | undefined;
  /** If set, a rename calls this to write the target, and then only unlinks the source. */
  readonly writeTarget?: (() => void) | undefined;
  /** Called for a write to a detached file. Returns true if the write would be lost and must fail with ESTALE. */
  isSuperseded?(): boolean;
  /**
   * Called exactly once: after the system call or, where the call made a handle (`open`, and `create`
   * of a file), when that handle is released. `changed` is false if the call failed, or if an `open`
   * neither truncated nor wrote.
   */
  finish(changed: boolean, written?: WrittenContent): void;
}

/** A virtual directory in the mount root. LOOKUP finds it, but READDIR omits it. */
export const GENERATED_DIRECTORY = '.hive';

/** Paths are relative to GENERATED_DIRECTORY. Nothing in it is cached, created, removed or renamed. */
export interface GeneratedFiles {
  getEntryType(path: Path): 'file' | 'directory' | undefined;
  list(directory: Path): readonly Path[];
  open(caller: Caller, path: Path, forWriting: boolean): DenialCode | typeof WAIT | GeneratedFile;
}

export interface GeneratedFile {
  /** `bytes` is only valid during the call. */
  write(bytes: Uint8Array): void;
  /** An empty result means end of file. A signal interrupts a deferred read with EINTR. */
  read(offset: number, size: number): Uint8Array | typeof WAIT;
  close(): void;
}
