import { joinPath, type Path } from '../core/path.ts';
import type { WriteBuffer } from './calls/write-buffer.ts';
import { type EntryType, GENERATED_DIRECTORY } from './gate.ts';
import { S_IFDIR, S_IFLNK, S_IFREG } from './kernel/libc.ts';
import type { Stat } from './kernel/stat.ts';

export const NONE = -1;

export interface Dentry {
  readonly parent: Directory;
  readonly name: Path;
}

/** An inode that the kernel has looked up, or a watched directory. A replaced file gets a new node. */
export class Node {
  /** The FUSE lookup count: entries sent to the kernel, minus those released by FORGET. */
  lookupCount = 0;
  /** Hard links other than `parent` and `name`. */
  aliases: Dentry[] | undefined = undefined;
  /** Why the node has no directory entry. If set, `parent` and `name` are its last location. */
  detached: 'unlinked' | 'replaced' | undefined = undefined;
  /** The backing fds of its open handles. */
  fds: number[] | undefined = undefined;
  /** Whether the node was opened since the last `dropIdleObjects`. */
  wasOpened = false;
  writeBuffer: WriteBuffer | undefined = undefined;
  /** The `Stat.fingerprint` of the attributes last sent to the kernel. */
  attributesFingerprint = NONE;
  /** Whether the kernel's cached attributes are valid. Reads and writes invalidate them. Affects only performance. */
  hasCachedAttributes = false;
  /** The `Stat.fingerprint` of the content that may be in the page cache. */
  contentFingerprint = NONE;
  inode: number;
  generation: number;
  readonly format: number;
  private cachedPath = '';
  private cachedParentPath = '';
  private cachedName = '';

  constructor(
    readonly id: number,
    /** The root is its own parent. */
    public parent: Directory,
    public name: Path,
    stat: Stat,
  ) {
    this.inode = stat.inode;
    this.generation = stat.generation;
    this.format = stat.format;
  }

  get path(): Path {
    if (this.name === '') return '';
    const parentPath = this.parent.path;
    // Reuses one string across calls, so that it is concatenated and hashed once.
    if (parentPath !== this.cachedParentPath || this.name !== this.cachedName) {
      this.cachedPath = joinPath(parentPath, this.name);
      this.cachedParentPath = parentPath;
      this.cachedName = this.name;
    }
    return this.cachedPath;
  }

  get aliasPaths(): Path[] {
    return this.aliases?.map(({ parent, name }) => joinPath(parent.path, name)) ?? [];
  }

  matchesStat(stat: Stat): boolean {
    return this.inode === stat.inode && this.generation === stat.generation;
  }
}

/** A directory node is identified by its path: it is reused when another directory replaces the backing one. */
export class Directory extends Node {
  readonly children = new Map<Path, Node>();
  /** Names that the kernel may have cached as negative dentries. */
  negativeDentries: Set<Path> | undefined = undefined;
  /** The absolute target of each mapped child, keyed by name. */
  pathMappings: ReadonlyMap<Path, Path> | undefined = undefined;
  /** Whether this is the root's `.git` or a descendant of it. */
  isInGitDirectory = false;
  watchDescriptor = NONE;
  fd = NONE;
}

export function isGeneratedDirectory(parent: Directory, name: Path): boolean {
  return name === GENERATED_DIRECTORY && parent.name === '';
}

export function getEntryType(format: number): EntryType {
  if (format === S_IFREG) return 'file';
  if (format === S_IFDIR) return 'directory';
  return format === S_IFLNK ? 'symlink' : 'special';
}
