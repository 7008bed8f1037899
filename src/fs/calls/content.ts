import type { Filesystem } from '../filesystem.ts';
import { checkSyscall, ERRNO, getErrnoError } from '../kernel/errno.ts';
import { F_SETFL, libc, O_APPEND, O_DIRECTORY } from '../kernel/libc.ts';
import { UINT32_RANGE } from '../kernel/protocol.ts';
import { getHandle, type Handle, reportOverwrite } from './handles.ts';

const DATA_ONLY = 1;
const F_DUPFD_CLOEXEC = 1030;

export function read(filesystem: Filesystem): void {
  const { request, reply } = filesystem;
  const { fd, node, permit } = getHandle(filesystem);
  permit.onRead?.();
  node.hasCachedAttributes = false;
  reply.send(checkSyscall(libc.pread(fd, reply.body, request.readUint32(16), request.readUint64(8))));
}

export function write(filesystem: Filesystem): void {
  const { request } = filesystem;
  const handle = getHandle(filesystem);
  if (handle.node.detached && handle.permit.isSuperseded?.()) throw getErrnoError(ERRNO.ESTALE);
  // The kernel's cached size may be stale, so appends use O_APPEND on the backing fd. Writeback of mapped pages
  // lacks the flag.
  const isAppending = (request.readUint32(32) & O_APPEND) !== 0;
  if (isAppending !== handle.isAppending)
    checkSyscall(libc.fcntl(handle.fd, F_SETFL, isAppending ? O_APPEND : 0));
  handle.isAppending = isAppending;
  filesystem.externalChanges.collectEvents();
  const bytesWritten = checkSyscall(
    libc.pwrite(handle.fd, request.payload, request.readUint32(16), request.readUint64(8)),
  );
  recordChange(filesystem, handle);
  filesystem.reply.sendStruct([bytesWritten, 0]);
  const { node } = handle;
  if (!node.writeBuffer?.append(isAppending ? null : request.readUint64(8), request.payload, bytesWritten))
    node.writeBuffer = undefined;
}

export function allocate(filesystem: Filesystem): void {
  const { request } = filesystem;
  const handle = getHandle(filesystem);
  filesystem.externalChanges.collectEvents();
  checkSyscall(
    libc.fallocate(handle.fd, request.readUint32(24), request.readUint64(8), request.readUint64(16)),
  );
  handle.node.writeBuffer = undefined;
  recordChange(filesystem, handle);
  filesystem.reply.send();
}

function recordChange(filesystem: Filesystem, handle: Handle): void {
  handle.changed = true;
  if (!handle.isAppending) reportOverwrite(filesystem, handle.node);
  handle.node.hasCachedAttributes = false;
  filesystem.externalChanges.suppressNodeEvents(handle.node);
}

/** The kernel forwards only SEEK_DATA and SEEK_HOLE. */
export function seek(filesystem: Filesystem): void {
  const position = checkSyscall(
    libc.lseek(getHandle(filesystem).fd, filesystem.request.readInt64(8), filesystem.request.readUint32(16)),
  );
  filesystem.reply.sendStruct([position, position / UINT32_RANGE]);
}

export function syncFile(filesystem: Filesystem): void {
  requestFsync(filesystem, libc.fcntl(getHandle(filesystem).fd, F_DUPFD_CLOEXEC, 0));
}

export function syncDirectory(filesystem: Filesystem): void {
  requestFsync(
    filesystem,
    filesystem.backing.openAt(filesystem.tree.getDirectory(filesystem.request.nodeId), '.', O_DIRECTORY, 0),
  );
}

function requestFsync({ postMessage, request }: Filesystem, fd: number): void {
  postMessage({
    fsync: {
      fd: checkSyscall(fd),
      dataOnly: (request.readUint32(8) & DATA_ONLY) !== 0,
      unique: request.unique,
    },
  });
}
