import type { Filesystem } from '../filesystem.ts';
import { ERRNO, getErrnoError, ignoreErrno } from '../kernel/errno.ts';
import { Op } from '../kernel/protocol.ts';
import { NO_ENTRY } from '../kernel/reply.ts';
import { Stat } from '../kernel/stat.ts';
import type { QueuedNotification } from './notification-queue.ts';
import { PROGRESS_IOCTL } from './protocol.ts';

/**
 * Sends a synthetic reply to the notifier's request. Returns false if the normal handler must serve it, as for
 * GETATTR.
 */
export function replyToNotifier(filesystem: Filesystem): boolean {
  const { request } = filesystem;
  switch (request.opcode) {
    case Op.GETATTR:
    case Op.READLINK:
      return false;
    case Op.LOOKUP:
      return replyToLookup(filesystem, matchNotification(filesystem, 0));
    case Op.IOCTL:
      if (request.readUint32(12) !== PROGRESS_IOCTL) return false;
      filesystem.reply.sendStruct([0, 0, 0, 0]);
      filesystem.notifications.advanceTo(request.readUint64(16));
      break;
    case Op.MKNOD:
      replyToCreate(filesystem, matchNotification(filesystem, 16));
      break;
    case Op.MKDIR:
      replyToCreate(filesystem, matchNotification(filesystem, 8));
      break;
    case Op.SYMLINK:
      replyToCreate(filesystem, matchNotification(filesystem, 0));
      break;
    case Op.UNLINK:
    case Op.RMDIR:
      filesystem.reply.sendError(isStillDeleted(matchNotification(filesystem, 0)) ? 0 : ERRNO.EPERM);
      break;
    case Op.SETATTR:
      replyToSetAttributes(filesystem);
      break;
    default:
      filesystem.reply.sendError(ERRNO.EPERM);
  }
  return true;
}

/** Returns the current notification if it matches the request's parent node and the name at `nameOffset`. */
function matchNotification(
  { notifications: { current }, request }: Filesystem,
  nameOffset: number,
): QueuedNotification | undefined {
  return current?.parent.id === request.nodeId && current.name === request.readString(nameOffset)
    ? current
    : undefined;
}

function isStillDeleted(notification: QueuedNotification | undefined): notification is QueuedNotification {
  return notification?.kind === 'delete' && !notification.parent.children.get(notification.name)?.lookupCount;
}

/** Replies with the entry's state before the change. The timeout is 0, so other processes never see it. */
function replyToLookup(filesystem: Filesystem, notification: QueuedNotification | undefined): boolean {
  if (notification?.kind === 'create') {
    filesystem.reply.sendEntry(NO_ENTRY);
    return true;
  }
  if (!isStillDeleted(notification)) return false;
  const id = (notification.placeholderNodeId ??= filesystem.tree.allocateId());
  filesystem.reply.sendEntry({ ...NO_ENTRY, id, stat: Stat.createSynthetic(id, notification.format) });
  return true;
}

function replyToCreate(filesystem: Filesystem, notification: QueuedNotification | undefined): void {
  if (notification?.kind !== 'create') throw getErrnoError(ERRNO.EPERM);
  const { parent, name, format } = notification;
  if (!filesystem.backing.statEntry(parent, name) || filesystem.backing.stat.format !== format)
    throw getErrnoError(ERRNO.ENOENT);
  filesystem.reply.sendEntry(filesystem.registerLookup(parent, name));
}

function replyToSetAttributes(filesystem: Filesystem): void {
  const node = filesystem.tree.getNode(filesystem.request.nodeId);
  const isReachable = ignoreErrno(() => {
    filesystem.backing.statNode(node);
    return true;
  });
  if (isReachable) filesystem.replyWithAttributes(node);
  else filesystem.reply.sendAttributes(Stat.createSynthetic(node.id, node.format), 0);
}
