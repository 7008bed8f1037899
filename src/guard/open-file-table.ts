import { isWithin, type Path } from '../core/path.ts';
import type { Snapshot } from '../core/snapshot.ts';
import type { Change } from '../fs/gate.ts';
import type { FileState } from './read-tracker.ts';

/** A file with at least one open write handle. It follows renames, and is saved when the last handle closes. */
export interface OpenFile {
  /** Null after the file is unlinked. */
  path: Path | null;
  actor: string;
  handleCount: number;
  changed: boolean;
  wasRead: boolean;
  hasExternalChange: boolean;
  /**
   * Another actor replaced or removed the file, which is possible only if its lock was missing or
   * force-released.
   */
  isSuperseded: boolean;
  appendOnly: boolean;
  before: Snapshot | undefined;
  from: Path | undefined;
  /** Hard links created while the file is open. They count as open until it is closed. */
  links?: OpenFile[];
  /** The state that other actors read while the write is in progress. */
  readonly midWrite: FileState;
}

export class OpenFileTable {
  private readonly files = new Map<Path, OpenFile>();

  get(path: Path): OpenFile | undefined {
    return this.files.get(path);
  }

  list(): OpenFile[] {
    return [...this.files.values()];
  }

  open(path: Path, actor: string, append: boolean, before: Snapshot | undefined): OpenFile {
    const file = this.files.get(path) ?? {
      path,
      actor,
      handleCount: 0,
      changed: false,
      wasRead: false,
      hasExternalChange: false,
      isSuperseded: false,
      appendOnly: true,
      before,
      from: undefined,
      midWrite: { version: undefined },
    };
    file.handleCount++;
    file.appendOnly &&= append;
    this.files.set(path, file);
    return file;
  }

  /** Records `path` as a new hard link to the file whose existing paths are `names`. */
  recordLink(names: readonly Path[], path: Path, actor: string): void {
    for (const source of names.flatMap((name) => this.files.get(name) ?? []))
      (source.links ??= []).push(this.open(path, actor, false, undefined));
  }

  /** Returns true if the last handle of `file` was closed. */
  close(file: OpenFile, changed: boolean): boolean {
    file.changed ||= changed;
    if (--file.handleCount > 0) return false;
    if (file.path !== null) this.files.delete(file.path);
    return true;
  }

  markSuperseded(change: Change, actor: string): void {
    const file = this.files.get(change.path);
    const unlinksPath = change.kind === 'remove' || (change.kind === 'rename' && !change.exchange);
    if (file && unlinksPath && file.actor !== actor) file.isSuperseded = true;
  }

  recordUnlink(path: Path): void {
    const file = this.files.get(path);
    if (!file) return;
    file.path = null;
    this.files.delete(path);
  }

  recordRename(from: Path, to: Path, exchange: boolean): void {
    if (!exchange) this.recordUnlink(to);
    const moves: [OpenFile, Path][] = [];
    for (const [path, file] of this.files) {
      if (isWithin(path, from)) moves.push([file, to + path.slice(from.length)]);
      else if (exchange && isWithin(path, to)) moves.push([file, from + path.slice(to.length)]);
      else continue;
      this.files.delete(path);
    }
    for (const [file, path] of moves) {
      file.path = path;
      this.files.set(path, file);
    }
  }
}
