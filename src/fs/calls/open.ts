import type { Filesystem } from '../filesystem.ts';
import { checkSyscall, ERRNO, getErrnoError, getLastErrno } from '../kernel/errno.ts';
import { AT_FDCWD, getFdPath, libc, toCString } from '../kernel/libc.ts';
import {
  O_ACCMODE,
  O_APPEND,
  O_CLOEXEC,
  O_CREAT,
  O_EXCL,
  O_NONBLOCK,
  O_TRUNC,
  O_WRONLY,
} from '../kernel/libc.ts';
import { OpenFlag } from '../kernel/protocol.ts';
import { DEFERRED, type HandlerResult } from '../kernel/session.ts';
import { type Node, NONE } from '../node.ts';
import { getCaller, getMutablePath, requestPermit, throwIfDenied } from './authorize.ts';
import { checkHandleLimit, isOutdated, NOOP_PERMIT, registerHandle, reportOverwrite } from './handles.ts';
import { isMaskedByUmask, restoreMaskedBits } from './umask.ts';

const WRITE_FLAGS = O_ACCMODE | O_TRUNC;
/** From this FUSE minor version (Linux 6.6), a direct write invalidates the pages cached for readers. */
const COHERENT_DIRECT_WRITES_MINOR = 39;

export function open(filesystem: Filesystem): HandlerResult {
  const flags = filesystem.request.readUint32(0);
  checkHandleLimit(filesystem);
  return flags & WRITE_FLAGS ? openForWriting(filesystem, flags) : openForReading(filesystem);
}

function openForReading(filesystem: Filesystem): HandlerResult {
  const node = filesystem.tree.getNode(filesystem.request.nodeId);
  const needsAuthorization = !node.detached || isOutdated(filesystem, node);
  const reader = needsAuthorization
    ? throwIfDenied(filesystem.gate.authorizeRead(getCaller(filesystem.request), node.path, !!node.detached))
    : undefined;
  if (reader === DEFERRED) return DEFERRED;
  // Opens before the first READ, so that the reader keeps this content if the file is replaced.
  const fd = openBacking(filesystem, node, 0);
  registerHandle(filesystem, fd, node, NOOP_PERMIT, false).reader = reader;
  filesystem.reply.sendOpen(fd, OpenFlag.NOFLUSH | revalidateCache(filesystem, node));
}

function openForWriting(filesystem: Filesystem, flags: number): HandlerResult {
  filesystem.externalChanges.processEvents();
  const node = filesystem.tree.getNode(filesystem.request.nodeId);
  if (node.detached) filesystem.estaleRetries.rejectFirstAttempt(filesystem.request.tid, node);
  const append = (flags & O_APPEND) !== 0;
  const truncates = (flags & O_TRUNC) !== 0;
  const reads = (flags & O_ACCMODE) !== O_WRONLY && !truncates;
  const { path, aliasPaths: aliases } = node;
  const permit = node.detached
    ? NOOP_PERMIT
    : requestPermit(filesystem, { kind: 'open', path, aliases, append, reads });
  if (permit === DEFERRED) return DEFERRED;
  let fd: number | undefined;
  try {
    fd = openBacking(filesystem, node, flags & O_ACCMODE);
    // Not O_TRUNC, which could truncate a file that has replaced `node` under the same name.
    if (truncates) {
      checkSyscall(flags & O_ACCMODE ? libc.ftruncate(fd, 0) : libc.truncate(getFdPath(fd), 0));
      filesystem.externalChanges.suppressNodeEvents(node);
      reportOverwrite(filesystem, node);
    }
  } catch (error) {
    if (fd !== undefined) libc.close(fd);
    permit.finish(false);
    throw error;
  }
  registerHandle(filesystem, fd, node, permit, truncates);
  if (permit.onRead) node.contentFingerprint = NONE;
  filesystem.reply.sendOpen(fd, getDirectIoFlag(filesystem, flags) | revalidateCache(filesystem, node));
}

export function create(filesystem: Filesystem): HandlerResult {
  const { request, backing } = filesystem;
  checkHandleLimit(filesystem);
  filesystem.externalChanges.processEvents();
  const [flags, mode, name] = [request.readUint32(0), request.readUint32(4), request.readString(16)];
  const parent = filesystem.tree.getDirectory(request.nodeId);
  const permit = requestPermit(filesystem, {
    kind: 'create',
    path: getMutablePath(parent, name),
    type: 'file',
  });
  if (permit === DEFERRED) return DEFERRED;
  let fd: number;
  try {
    fd = backing.openAt(parent, name, (flags & O_ACCMODE) | O_CREAT | O_EXCL, mode);
    if (fd < 0) {
      const errno = getLastErrno();
      // The file was created concurrently. ESTALE makes the kernel repeat the lookup and send an OPEN, which the
      // gate authorizes.
      throw getErrnoError(errno === ERRNO.EEXIST && !(flags & O_EXCL) ? ERRNO.ESTALE : errno);
    }
  } catch (error) {
    permit.finish(false);
    throw error;
  }
  checkSyscall(backing.stat.loadFd(fd));
  if (isMaskedByUmask(mode)) restoreMaskedBits(fd, backing.stat, mode);
  const entry = filesystem.registerLookup(parent, name);
  registerHandle(filesystem, fd, filesystem.tree.getNode(entry.id), permit, true);
  filesystem.externalChanges.suppressEntryEvents(parent, name);
  filesystem.reply.sendCreate(entry, fd, getDirectIoFlag(filesystem, flags));
}

/** Reopens `node` through /proc/self/fd if it was unlinked while open, or is held open for an ESTALE retry. */
function openBacking({ backing, request, estaleRetries }: Filesystem, node: Node, flags: number): number {
  const isHeldForRetry =
    !(request.readUint32(0) & WRITE_FLAGS) && estaleRetries.isHeldOpen(request.tid, node);
  // Without O_NONBLOCK, a FIFO that replaced the file would block the serving thread.
  if (node.detached !== 'unlinked' && !isHeldForRetry) return backing.openNode(node, flags | O_NONBLOCK);
  backing.statNode(node);
  return checkSyscall(libc.openat(AT_FDCWD, toCString(getFdPath(node.fds![0]!)), flags | O_CLOEXEC, 0));
}

/**
 * Returns KEEP_CACHE only if the fingerprint is unchanged, so an open sees current content even before inotify
 * reports a change.
 */
function revalidateCache(filesystem: Filesystem, node: Node): number {
  const { fingerprint } = filesystem.backing.stat;
  if (fingerprint !== node.attributesFingerprint) filesystem.reply.invalidateAttributes(node.id);
  const unchanged = fingerprint === node.contentFingerprint;
  node.contentFingerprint = fingerprint;
  return unchanged ? OpenFlag.KEEP_CACHE : 0;
}

/** A write-only handle cannot be read or mapped, so it bypasses the mount's page cache. */
function getDirectIoFlag(filesystem: Filesystem, flags: number): number {
  const direct =
    (flags & O_ACCMODE) === O_WRONLY && filesystem.session.kernelMinorVersion >= COHERENT_DIRECT_WRITES_MINOR;
  return direct ? OpenFlag.DIRECT_IO : 0;
}
