import type { BackingStore } from '../backing.ts';
import type { Gate, Permit, Reader } from '../gate.ts';
import { ERRNO, getErrnoError, ignoreErrno } from '../kernel/errno.ts';
import { libc } from '../kernel/libc.ts';
import type { Reply } from '../kernel/reply.ts';
import type { Request } from '../kernel/request.ts';
import type { Node } from '../node.ts';
import { WriteBuffer } from './write-buffer.ts';

export interface Handle {
  readonly fd: number;
  readonly node: Node;
  readonly permit: Permit;
  /** The id of the thread that opened the handle. */
  readonly tid: number;
  reader: Reader | undefined;
  changed: boolean;
  /** Whether O_APPEND is currently set on `fd`. */
  isAppending: boolean;
}

/** The part of the filesystem state that is needed to manage open handles. */
export interface HandleContext {
  readonly handles: Map<number, Handle>;
  readonly backing: BackingStore;
  readonly request: Request;
  readonly reply: Pick<Reply, 'send'>;
  readonly gate: Pick<Gate, 'onOverwrite'>;
}

/** The permit for read-only handles and unlinked files, whose use is not reported to the gate. */
export const NOOP_PERMIT: Permit = { finish() {} };

/** Reserves 512 fds for the rest of the daemon. Node has already raised the soft limit. */
const MAX_HANDLES = Math.max(libc.getdtablesize() - 512, 64);

const MAX_WRITE_BUFFERS = 256;

export function checkHandleLimit(context: HandleContext): void {
  if (context.handles.size >= MAX_HANDLES) throw getErrnoError(ERRNO.ENFILE);
}

export function registerHandle(
  context: HandleContext,
  fd: number,
  node: Node,
  permit: Permit,
  isTruncated: boolean,
): Handle {
  const handle = {
    fd,
    node,
    permit,
    tid: context.request.tid,
    reader: undefined,
    changed: isTruncated,
    isAppending: false,
  };
  context.handles.set(fd, handle);
  const shouldBuffer = isTruncated && permit.needsContent && context.handles.size <= MAX_WRITE_BUFFERS;
  if (isTruncated) node.writeBuffer = shouldBuffer ? new WriteBuffer() : undefined;
  node.wasOpened = true;
  if (node.fds) node.fds.push(fd);
  else node.fds = [fd];
  return handle;
}

/** Returns the handle whose id is at byte `offset` of the request body. Throws EBADF if there is none. */
export function getHandle(context: HandleContext, offset = 0): Handle {
  const handle = context.handles.get(context.request.readUint32(offset));
  if (!handle) throw getErrnoError(ERRNO.EBADF);
  return handle;
}

/** Returns a write handle on `node` that the calling thread opened. */
export function findCallerWriteHandle(context: HandleContext, node: Node): Handle | undefined {
  for (const fd of node.fds ?? []) {
    const handle = context.handles.get(fd)!;
    if (handle.tid === context.request.tid && handle.permit !== NOOP_PERMIT) return handle;
  }
  return undefined;
}

export function reportOverwrite(context: Pick<HandleContext, 'handles' | 'gate'>, node: Node): void {
  if (!node.fds || node.detached) return;
  for (const fd of node.fds) {
    const { reader } = context.handles.get(fd)!;
    if (reader) context.gate.onOverwrite(reader, node.path);
  }
}

/** Returns true if `node` is detached but still open, and another file exists at its last path. */
export function isOutdated(context: HandleContext, node: Node): boolean {
  return (
    !!node.detached && !!node.fds && !!ignoreErrno(() => context.backing.statEntry(node.parent, node.name))
  );
}

export function release(context: HandleContext): void {
  const handle = getHandle(context);
  context.reply.send();
  closeHandle(context, handle);
}

export function closeHandle(context: HandleContext, { fd, node, permit, changed }: Handle): void {
  context.handles.delete(fd);
  node.fds = node.fds!.length > 1 ? node.fds!.filter((other) => other !== fd) : undefined;
  const { stat } = context.backing;
  const bytes = permit.needsContent ? node.writeBuffer?.bytes : undefined;
  // The buffer may have missed a write through another hard link, in which case only the disk is reliable.
  const written =
    bytes && stat.loadFd(fd) === 0 && stat.linkCount <= 1 ? { mode: stat.mode, bytes } : undefined;
  if (permit !== NOOP_PERMIT) node.writeBuffer = undefined;
  libc.close(fd);
  permit.finish(changed, written);
}
