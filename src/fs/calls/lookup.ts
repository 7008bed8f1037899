import { isListingCacheable } from '../cache-timeouts.ts';
import type { Filesystem } from '../filesystem.ts';
import { checkSyscall, ERRNO, getErrnoError, ignoreErrno } from '../kernel/errno.ts';
import { AT_SYMLINK_NOFOLLOW, EMPTY_NAME, libc, O_PATH, PATH_MAX, toCString } from '../kernel/libc.ts';
import { type Entry, NO_ENTRY, Reply } from '../kernel/reply.ts';
import { isDotEntry, readDirents } from '../listing.ts';
import { Directory, isGeneratedDirectory } from '../node.ts';

/** A READDIRPLUS record is about five times the size of a `struct dirent64`. */
const DIRENT_SIZE_RATIO = 4;

export function lookup(filesystem: Filesystem, name: string): void {
  const parent = filesystem.tree.getDirectory(filesystem.request.nodeId);
  if (filesystem.backing.statEntry(parent, name)) {
    const entry = filesystem.registerLookup(parent, name);
    filesystem.estaleRetries.holdOpen(filesystem.request.tid, filesystem.tree.getNode(entry.id));
    return filesystem.reply.sendEntry(entry);
  }
  filesystem.tree.remove(parent, name, 'replaced');
  filesystem.reply.sendEntry({ ...NO_ENTRY, entryTimeoutMs: filesystem.negativeDentries.add(parent, name) });
}

/**
 * Returns true if the request targets a directory that was deleted and not replaced. That case needs ENOENT: the
 * kernel does not retry directory reads after ESTALE, and programs do not expect it from them.
 */
export function isDeletedDirectory({ externalChanges, tree, backing, request }: Filesystem): boolean {
  externalChanges.processEvents();
  let node = tree.getNode(request.nodeId);
  if (!(node instanceof Directory)) return false;
  while (node.parent.detached) node = node.parent;
  const { parent, name } = node;
  return !ignoreErrno(() => backing.statEntry(parent, name));
}

export function getAttributes(filesystem: Filesystem): void {
  const node = filesystem.tree.getNode(filesystem.request.nodeId);
  filesystem.backing.statNode(node);
  filesystem.replyWithAttributes(node);
}

/**
 * Checks permissions on the backing file, since only the daemon's user can access the mount. With
 * `default_permissions`, the kernel would send a GETATTR for a directory after each change in it.
 */
export function access({ tree, backing, request, reply }: Filesystem): void {
  const node = tree.getNode(request.nodeId);
  if (node.detached) throw getErrnoError(ERRNO.ESTALE);
  const directoryFd = backing.getDirectoryFd(node.parent);
  const name = toCString(backing.resolveName(node.parent, node.name || '.'));
  checkSyscall(libc.faccessat(directoryFd, name, request.readUint32(0), AT_SYMLINK_NOFOLLOW));
  reply.send();
}

export function readLink({ tree, backing, request, reply }: Filesystem): void {
  const fd = backing.openNode(tree.getNode(request.nodeId), O_PATH);
  try {
    reply.send(checkSyscall(libc.readlinkat(fd, EMPTY_NAME, reply.body, PATH_MAX)));
  } finally {
    libc.close(fd);
  }
}

export function readDirectory(filesystem: Filesystem): void {
  const { request, reply } = filesystem;
  const directory = filesystem.tree.getDirectory(request.nodeId);
  const size = request.readUint32(16);
  let position = request.readInt64(8);
  let length = 0;
  while (length === 0) {
    const dirents = readDirents(filesystem.backing, directory, position, size / DIRENT_SIZE_RATIO);
    if (dirents.length === 0) break;
    for (const dirent of dirents) {
      position = dirent.nextOffset;
      if (isGeneratedDirectory(directory, dirent.name)) continue;
      if (length + Reply.getDirentSize(dirent.name) > size) break;
      reply.encodeDirent(length, dirent, lookUpListedEntry(filesystem, directory, dirent.name));
      length += Reply.getDirentSize(dirent.name);
    }
  }
  // Without OPENDIR, the kernel caches every listing that was read to the end.
  if (length === 0 && !isListingCacheable(directory)) reply.invalidateListing(directory.id);
  reply.send(length);
}

function lookUpListedEntry(filesystem: Filesystem, directory: Directory, name: string): Entry {
  if (isDotEntry(name) || (directory.isInGitDirectory && !directory.pathMappings)) return NO_ENTRY;
  const existing = directory.children.get(name);
  if (existing?.hasCachedAttributes && existing.lookupCount > 0 && isListingCacheable(directory))
    return NO_ENTRY;
  return ignoreErrno(() => filesystem.backing.statEntry(directory, name))
    ? filesystem.registerLookup(directory, name)
    : NO_ENTRY;
}

export function statFilesystem({ backing, tree, reply }: Filesystem): void {
  const words = new Uint32Array(32);
  checkSyscall(libc.fstatfs(backing.getDirectoryFd(tree.root), words));
  const [blockSize, maxNameLength, fragmentSize] = [words[2]!, words[16]!, words[18]!];
  const blockAndFileCounts = words.subarray(4, 14);
  reply.sendStruct([...blockAndFileCounts, blockSize, maxNameLength, fragmentSize, 0, 0, 0, 0, 0, 0, 0]);
}
