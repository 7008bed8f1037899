import type { Path } from '../core/path.ts';
import { ABSENT, type Version } from '../core/version.ts';
import { OUTSIDE_ACTOR } from './events.ts';
import { ModelReadTracker } from './model-read-tracker.ts';

/** A file's content between two changes. `version` is undefined if the content was not captured. */
export interface FileState {
  version: Version | undefined;
}

interface FileHistory {
  /** The state before the first recorded change. */
  readonly original: FileState;
  previous: FileState;
  current: FileState;
  changedBy: string;
}

type ActorReads = {
  /** Null means `FileHistory.original`, so that reading an unchanged file allocates nothing. */
  readonly latest: Map<Path, FileState | null>;
  readonly earlier: Map<Path, FileState>;
  readonly refused: Set<Path>;
  /** Paths overwritten in place while the actor had them open, so it may have read parts of two versions. */
  readonly torn: Set<Path>;
  /** Paths last read through a read-write handle. */
  readonly readWriteOpens: Set<Path>;
};

export interface Staleness {
  /** See `StaleSaveCheck.kind`. */
  readonly kind: 'merge' | 'erasure' | 'refused';
  readonly base: Version | undefined;
  readonly changedBy: string;
}

function createActorReads(): ActorReads {
  return {
    latest: new Map(),
    earlier: new Map(),
    refused: new Set(),
    torn: new Set(),
    readWriteOpens: new Set(),
  };
}

function isSameState(a: FileState, b: FileState): boolean {
  return a === b || (a.version !== undefined && a.version === b.version);
}

/** Records which versions of each file each actor has read, for stale-save detection. */
export class ReadTracker {
  readonly modelReads = new ModelReadTracker();
  private readonly files = new Map<Path, FileHistory>();
  private readonly readers = new Map<string, ActorReads>();

  /** `midWrite` is the state that `actor` read if another actor's write was in progress. */
  recordRead(actor: string, path: Path, midWrite?: FileState): void {
    const reader = this.getOrCreateReader(actor);
    const file = this.files.get(path);
    const observed = midWrite ?? file?.current ?? null;
    const before = reader.latest.get(path);
    if (file && observed && before !== undefined && !isSameState(before ?? file.original, observed)) {
      reader.earlier.set(path, before ?? file.original);
    }
    // An actor that rereads after ESTALE overwrites deliberately, so it needs no erasure check.
    if (reader.refused.delete(path)) reader.earlier.delete(path);
    reader.torn.delete(path);
    reader.readWriteOpens.delete(path);
    reader.latest.set(path, observed);
  }

  /**
   * Returns true if `actor` last read `path` through a read-write handle, as a database does. Its next
   * read-write open is then expected to read too.
   */
  readsThroughWriteHandles(actor: string, path: Path): boolean {
    return this.readers.get(actor)?.readWriteOpens.has(path) ?? false;
  }

  recordReadWriteOpen(actor: string, path: Path): void {
    this.getOrCreateReader(actor).readWriteOpens.add(path);
  }

  recordTornRead(actor: string, path: Path): void {
    const reader = this.readers.get(actor);
    if (reader?.latest.has(path)) reader.torn.add(path);
  }

  /**
   * Records a read of an unknown older version. Its replacement is unrecorded if `path` had no readers then.
   */
  recordOutdatedRead(actor: string, path: Path): void {
    const [previous, current] = [{ version: undefined }, { version: undefined }];
    if (!this.files.has(path))
      this.files.set(path, { original: current, previous, current, changedBy: OUTSIDE_ACTOR });
    this.recordRead(actor, path, { version: undefined });
  }

  recordChange(path: Path, changedBy: string, before: Version | undefined, after: Version | undefined): void {
    const history = this.files.get(path);
    const previous = history?.current ?? { version: before };
    previous.version ??= before;
    if (after !== undefined && after === previous.version) return;
    this.modelReads.recordChange(path, changedBy);
    this.files.set(path, {
      original: history?.original ?? previous,
      // One edit may be reported in several steps; `backfillVersions` supplies the version before the first.
      previous:
        history && previous.version === undefined && after === undefined ? history.previous : previous,
      current: { version: after },
      changedBy,
    });
  }

  /**
   * Counts a save as a read of what `actor` wrote. After a merge that is `submitted`, not the file's content.
   */
  recordWrite(actor: string, path: Path, submitted?: Version): void {
    const reader = this.getOrCreateReader(actor);
    reader.latest.set(path, submitted ? { version: submitted } : (this.files.get(path)?.current ?? null));
    reader.earlier.delete(path);
    reader.refused.delete(path);
    reader.torn.delete(path);
    reader.readWriteOpens.delete(path);
  }

  /** Sets the unknown versions of the last change, once the sync engine has read them. */
  backfillVersions(path: Path, before: Version | undefined, after: Version): void {
    const file = this.files.get(path);
    if (!file) return;
    file.previous.version ??= before;
    file.current.version ??= after;
  }

  getStaleness(actor: string, path: Path): Staleness | undefined {
    const file = this.files.get(path);
    const reader = this.readers.get(actor);
    const read = reader?.latest.get(path);
    if (!file || !reader || read === undefined || file.current.version === ABSENT) return undefined;
    const latest = read ?? file.original;
    const changedBy = file.changedBy;
    if (reader.refused.has(path)) return { kind: 'refused', base: latest.version, changedBy };
    if (!isSameState(latest, file.current))
      return { kind: reader.torn.has(path) ? 'refused' : 'merge', base: latest.version, changedBy };
    const base = reader.earlier.get(path)?.version;
    return base && base !== ABSENT && changedBy !== actor ? { kind: 'erasure', base, changedBy } : undefined;
  }

  hasRead(actor: string, path: Path): boolean {
    return this.readers.get(actor)?.latest.has(path) ?? false;
  }

  hasReadCurrent(actor: string, path: Path): boolean {
    const read = this.readers.get(actor)?.latest.get(path);
    const file = this.files.get(path);
    return read !== undefined && (!file || isSameState(read ?? file.original, file.current));
  }

  /** Returns undefined unless the last change of `path` was captured. */
  getCurrentVersion(path: Path): Version | undefined {
    return this.files.get(path)?.current.version;
  }

  recordRefusal(actor: string, path: Path): void {
    this.getOrCreateReader(actor).refused.add(path);
  }

  /** Returns true if changes to `path` must be recorded. */
  isTracking(path: Path): boolean {
    return this.files.has(path) || this.hasReaders(path);
  }

  hasReaders(path: Path): boolean {
    for (const reader of this.readers.values()) if (reader.latest.has(path)) return true;
    return false;
  }

  /** Drops the state of `path` if it is deleted: a later file at that path is unrelated to earlier reads. */
  removeIfDeleted(path: Path): void {
    if (this.files.get(path)?.current.version !== ABSENT) return;
    this.files.delete(path);
    this.modelReads.removeFile(path);
    for (const reader of this.readers.values()) for (const table of Object.values(reader)) table.delete(path);
  }

  removeActor(actor: string): void {
    this.readers.delete(actor);
    this.modelReads.removeActor(actor);
    for (const path of this.files.keys()) if (!this.hasReaders(path)) this.files.delete(path);
  }

  private getOrCreateReader(actor: string): ActorReads {
    let reader = this.readers.get(actor);
    if (!reader) this.readers.set(actor, (reader = createActorReads()));
    return reader;
  }
}
