import type { Filesystem } from '../filesystem.ts';
import { checkSyscall, ERRNO, getErrnoError } from '../kernel/errno.ts';
import { AT_EMPTY_PATH, EMPTY_NAME, getFdPath, libc, O_PATH, UTIME_NOW, UTIME_OMIT } from '../kernel/libc.ts';
import { SetAttr } from '../kernel/protocol.ts';
import type { Request } from '../kernel/request.ts';
import type { HandlerResult } from '../kernel/session.ts';
import { Directory, type Node } from '../node.ts';
import { withPermit } from './authorize.ts';
import { findCallerWriteHandle, getHandle, isOutdated, NOOP_PERMIT, reportOverwrite } from './handles.ts';
import { getAttributes } from './lookup.ts';

const UNCHANGED_ID = 0xffffffff;
const OWNER = SetAttr.UID | SetAttr.GID;
const TIMES = SetAttr.ATIME | SetAttr.MTIME;
const times = new Uint32Array(8);

export function setAttributes(filesystem: Filesystem): HandlerResult {
  const fields = filesystem.request.readUint32(0);
  if (!(fields & (SetAttr.MODE | SetAttr.SIZE | OWNER | TIMES))) return getAttributes(filesystem);
  filesystem.externalChanges.processEvents();
  const node = filesystem.tree.getNode(filesystem.request.nodeId);
  if (fields & SetAttr.SIZE) node.writeBuffer = undefined;
  if (fields & SetAttr.HANDLE && fields & SetAttr.SIZE) {
    const handle = getHandle(filesystem, 8);
    checkSyscall(libc.ftruncate(handle.fd, filesystem.request.readUint64(16)));
    handle.changed = true;
    reportOverwrite(filesystem, node);
    // `ftruncate` has updated the timestamps. Setting them explicitly would require ownership of the file.
    return applyAttributes(filesystem, node, fields & ~(SetAttr.SIZE | TIMES));
  }
  if (node.detached === 'replaced' && fields & SetAttr.SIZE) throw getErrnoError(ERRNO.ESTALE);
  if (node.detached && fields & SetAttr.SIZE)
    filesystem.estaleRetries.rejectFirstAttempt(filesystem.request.tid, node);
  else if (isOutdated(filesystem, node) && !mayBeFdCall(filesystem, node)) throw getErrnoError(ERRNO.ESTALE);
  if (node.detached) return applyAttributes(filesystem, node, fields);
  // As in `cp -p` or `tar`: the caller is already authorized to write the file, which is saved on close.
  const handle = fields & SetAttr.SIZE ? undefined : findCallerWriteHandle(filesystem, node);
  if (handle?.changed) return applyAttributes(filesystem, node, fields);
  const kind = fields & SetAttr.SIZE ? 'truncate' : 'attributes';
  return withPermit(filesystem, { kind, path: node.path, aliases: node.aliasPaths }, () => {
    if (node.detached) throw getErrnoError(ERRNO.ESTALE);
    applyAttributes(filesystem, node, fields);
  });
}

/** SETATTR does not distinguish `fchmod` from `chmod`, and the kernel retries only the latter after ESTALE. */
function mayBeFdCall({ handles, request }: Filesystem, node: Node): boolean {
  return node.fds!.some(
    (fd) => handles.get(fd)!.tid === request.tid || handles.get(fd)!.permit !== NOOP_PERMIT,
  );
}

function applyAttributes(filesystem: Filesystem, node: Node, fields: number): void {
  const { request, backing } = filesystem;
  const openFd = node.fds?.[0];
  const fd = openFd ?? backing.openNode(node, O_PATH);
  try {
    if (fields & OWNER) {
      const uid = fields & SetAttr.UID ? request.readUint32(76) : UNCHANGED_ID;
      const gid = fields & SetAttr.GID ? request.readUint32(80) : UNCHANGED_ID;
      checkSyscall(libc.fchownat(fd, EMPTY_NAME, uid, gid, AT_EMPTY_PATH));
    }
    if (fields & SetAttr.MODE) {
      const mode = request.readUint32(68) & 0o7777;
      checkSyscall(fd === openFd ? libc.fchmod(fd, mode) : libc.chmod(getFdPath(fd), mode));
      if (node instanceof Directory && (mode & 0o500) !== 0o500) invalidateDirectoryAccess(filesystem, node);
    }
    if (fields & SetAttr.SIZE) {
      checkSyscall(libc.truncate(getFdPath(fd), request.readUint64(16)));
      reportOverwrite(filesystem, node);
    }
    if (fields & TIMES) {
      encodeTime(request, 0, fields & SetAttr.ATIME, fields & SetAttr.ATIME_NOW);
      encodeTime(request, 1, fields & SetAttr.MTIME, fields & SetAttr.MTIME_NOW);
      checkSyscall(libc.utimensat(fd, EMPTY_NAME, times, AT_EMPTY_PATH));
    }
    checkSyscall(backing.stat.loadFd(fd));
  } finally {
    if (fd !== openFd) libc.close(fd);
    filesystem.externalChanges.suppressNodeEvents(node);
  }
  filesystem.replyWithAttributes(node);
}

/** Drops the cached listing and all directory fds, which would bypass the revoked permissions on `directory`. */
function invalidateDirectoryAccess(filesystem: Filesystem, directory: Directory): void {
  filesystem.reply.invalidateListing(directory.id);
  filesystem.backing.closeCachedFds();
}

function encodeTime(request: Request, index: 0 | 1, isSet: number, isNow: number): void {
  times[4 * index] = request.readUint32(32 + 8 * index);
  times[4 * index + 1] = request.readUint32(36 + 8 * index);
  times[4 * index + 2] = isNow ? UTIME_NOW : isSet ? request.readUint32(56 + 4 * index) : UTIME_OMIT;
}
