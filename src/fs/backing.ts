import type { Path } from '../core/path.ts';
import { checkSyscall, ERRNO, getErrnoError, getLastErrno } from './kernel/errno.ts';
import { AT_FDCWD, DIRECTORY_FD_FLAGS, libc, O_CLOEXEC, O_NOFOLLOW, toCString } from './kernel/libc.ts';
import { Stat } from './kernel/stat.ts';
import { type Directory, type Node, NONE } from './node.ts';

/** Half of the fds that `MAX_HANDLES` reserves for the rest of the daemon. */
const MAX_CACHED_DIRECTORY_FDS = 256;

/**
 * Accesses the backing files with `*at` calls. Directories are opened one path component at a time, so no symlink
 * is ever followed.
 */
export class BackingStore {
  /** The result of the last `statEntry`, `statNode` or `openNode`. */
  readonly stat = new Stat();
  private readonly rootFd: number;
  private readonly cachedDirectories = new Set<Directory>();
  /** Directories whose fds are closed after each request, since they can be replaced undetected. */
  private readonly requestScopedDirectories: Directory[] = [];

  constructor(root: Path) {
    this.rootFd = checkSyscall(libc.openat(AT_FDCWD, toCString(root), DIRECTORY_FD_FLAGS & ~O_NOFOLLOW, 0));
    checkSyscall(this.stat.loadFd(this.rootFd));
  }

  getDirectoryFd(directory: Directory): number {
    if (directory.fd !== NONE) return directory.fd;
    if (directory.name === '') return this.rootFd;
    if (directory.detached) throw getErrnoError(ERRNO.ESTALE);
    directory.fd = checkOrThrowEstale(this.openAt(directory.parent, directory.name, DIRECTORY_FD_FLAGS, 0));
    if (directory.parent.isInGitDirectory || directory.parent.watchDescriptor === NONE)
      this.requestScopedDirectories.push(directory);
    else this.cachedDirectories.add(directory);
    return directory.fd;
  }

  /** Returns the path argument for an `*at` call. A mapping's target is absolute, so the `dirfd` is ignored. */
  resolveName(directory: Directory, name: Path): Path {
    return directory.pathMappings?.get(name) ?? name;
  }

  /** Loads `stat`, and returns whether the entry exists. */
  statEntry(directory: Directory, name: Path): boolean {
    if (this.stat.load(this.getDirectoryFd(directory), toCString(this.resolveName(directory, name))) === 0)
      return true;
    const errno = getLastErrno();
    if (errno !== ERRNO.ENOENT) throw getErrnoError(errno);
    return false;
  }

  /** Returns -1 on failure, like the C call. */
  openAt(directory: Directory, name: Path, flags: number, mode: number): number {
    const directoryFd = this.getDirectoryFd(directory);
    return libc.openat(
      directoryFd,
      toCString(this.resolveName(directory, name)),
      flags | O_NOFOLLOW | O_CLOEXEC,
      mode,
    );
  }

  /** Opens the backing file of `node` and loads `stat`. Throws ESTALE if the file has been replaced. */
  openNode(node: Node, flags: number): number {
    if (node.detached) throw getErrnoError(ERRNO.ESTALE);
    const fd = checkOrThrowEstale(this.openAt(node.parent, node.name || '.', flags, 0));
    if (this.stat.loadFd(fd) === 0 && this.isStatOfNode(node)) return fd;
    libc.close(fd);
    throw getErrnoError(ERRNO.ESTALE);
  }

  /** Loads `stat` for `node`. Throws ESTALE if its file is not open and has been deleted or replaced. */
  statNode(node: Node): void {
    if (node.fds) return void checkSyscall(this.stat.loadFd(node.fds[0]!));
    if (node.detached || !this.statEntry(node.parent, node.name) || !this.isStatOfNode(node))
      throw getErrnoError(ERRNO.ESTALE);
  }

  closeDirectoryFd(directory: Directory): void {
    if (directory.fd === NONE) return;
    libc.close(directory.fd);
    directory.fd = NONE;
    this.cachedDirectories.delete(directory);
  }

  closeCachedFds(): void {
    for (const directory of this.cachedDirectories) this.closeDirectoryFd(directory);
  }

  /** Call only between requests, when no directory fd is in use. */
  pruneFds(): void {
    while (this.requestScopedDirectories.length > 0)
      this.closeDirectoryFd(this.requestScopedDirectories.pop()!);
    if (this.cachedDirectories.size > MAX_CACHED_DIRECTORY_FDS) this.closeCachedFds();
  }

  close(): void {
    this.pruneFds();
    this.closeCachedFds();
    libc.close(this.rootFd);
  }

  private isStatOfNode(node: Node): boolean {
    return 'children' in node ? this.stat.format === node.format : node.matchesStat(this.stat);
  }
}

/** Checks the `result` of a call on a known node. A missing file becomes ESTALE, so the kernel repeats the lookup. */
function checkOrThrowEstale(result: number): number {
  if (result >= 0) return result;
  const errno = getLastErrno();
  const isMissing = [ERRNO.ENOENT, ERRNO.ENOTDIR, ERRNO.ELOOP, ERRNO.EISDIR].includes(errno);
  throw getErrnoError(isMissing ? ERRNO.ESTALE : errno);
}
