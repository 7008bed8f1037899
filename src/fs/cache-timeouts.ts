import type { Path } from '../core/path.ts';
import { Directory, type Node, NONE } from './node.ts';

// Timeouts for the kernel's dentry and attribute caches.

/** In a watched directory, every change invalidates the kernel's caches explicitly. */
const WATCHED_TIMEOUT_MS = 24 * 60 * 60 * 1000;
const UNWATCHED_TIMEOUT_MS = 250;
const NEGATIVE_TIMEOUT_MS = 10 * 60 * 1000;
const MAX_NEGATIVE_DENTRIES = 100_000;

/** Git runs in the repo and in the mount concurrently, so only paths whose target is never replaced are cached. */
const CACHEABLE_GIT_PATH =
  /^\.git\/(?:hooks|info|logs|refs(?:\/heads|\/tags)?|objects(?:\/(?:info|pack|[0-9a-f]{2}(?:\/[0-9a-f]+)?))?)$/;

export function getEntryTimeoutMs(parent: Directory, node: Node): number {
  if (parent.isInGitDirectory && (node.aliases || !CACHEABLE_GIT_PATH.test(node.path))) return 0;
  return parent.watchDescriptor === NONE ? UNWATCHED_TIMEOUT_MS : WATCHED_TIMEOUT_MS;
}

/** Each uncached lookup also refreshes the attributes, so the long timeout is safe even in `.git`. */
export function getAttributeTimeoutMs(node: Node): number {
  if (node.detached) return 0;
  return (node instanceof Directory ? node : node.parent).watchDescriptor === NONE
    ? UNWATCHED_TIMEOUT_MS
    : WATCHED_TIMEOUT_MS;
}

export function isListingCacheable(directory: Directory): boolean {
  return directory.watchDescriptor !== NONE && !directory.isInGitDirectory;
}

/** Tracks and bounds the kernel's negative dentries, for which it never sends FORGET. */
export class NegativeDentryCache {
  private readonly directories = new Set<Directory>();
  private entryCount = 0;
  private lastAddedAt = 0;

  /** Returns the entry timeout in milliseconds for the negative dentry. */
  add(directory: Directory, name: Path): number {
    if (directory.isInGitDirectory) return 0;
    if (directory.watchDescriptor === NONE) return UNWATCHED_TIMEOUT_MS;
    if (this.entryCount >= MAX_NEGATIVE_DENTRIES) {
      if (performance.now() - this.lastAddedAt < NEGATIVE_TIMEOUT_MS) return 0;
      for (const expired of this.directories) this.clearDirectory(expired);
    }
    if (!directory.negativeDentries) this.directories.add(directory);
    const names = (directory.negativeDentries ??= new Set());
    this.entryCount += names.has(name) ? 0 : 1;
    names.add(name);
    this.lastAddedAt = performance.now();
    return NEGATIVE_TIMEOUT_MS;
  }

  delete(directory: Directory, name: Path): void {
    if (directory.negativeDentries?.delete(name)) this.entryCount--;
  }

  clearDirectory(directory: Directory): void {
    this.entryCount -= directory.negativeDentries?.size ?? 0;
    directory.negativeDentries = undefined;
    this.directories.delete(directory);
  }
}
