import type { Path } from '../../core/path.ts';
import { reportOverwrite } from '../calls/handles.ts';
import { ignoreErrno } from '../kernel/errno.ts';
import { S_IFDIR, S_IFREG } from '../kernel/libc.ts';
import { Directory, type Node, NONE } from '../node.ts';
import type { WatcherContext } from './context.ts';
import { InotifyEvent, NAME_EVENTS } from './inotify.ts';

/**
 * Updates the tree, invalidates the kernel's caches and notifies file watchers for one entry that changed outside
 * the mount. `events` is the inotify mask, or 0 if it is unknown whether the entry changed.
 */
export function refreshEntry(context: WatcherContext, parent: Directory, name: Path, events: number): void {
  const { backing, notifications, tree } = context;
  const { stat } = backing;
  const existing = parent.children.get(name);
  if (parent.lookupCount > 0 && events & NAME_EVENTS) context.reply.invalidateListing(parent.id);
  if (!existing && parent.lookupCount === 0) return;
  const exists = ignoreErrno(() => backing.statEntry(parent, name)) ?? false;
  const { format } = stat;

  if (existing instanceof Directory && exists && format === S_IFDIR) {
    tree.upsertNode(parent, name, stat);
    if (events & NAME_EVENTS) renewWatch(context, existing);
    if (events === 0) context.externalChanges.invalidateDirectory(existing);
    context.reply.invalidateAttributes(existing.id);
    if (events & InotifyEvent.CREATE || parent.negativeDentries?.has(name))
      notifications.add('create', parent, name, format);
    return;
  }
  if (existing && exists && existing.matchesStat(stat)) {
    if (events === 0 && existing.attributesFingerprint === stat.fingerprint) return;
    if (events & InotifyEvent.MODIFY) reportOverwrite(context, existing);
    existing.contentFingerprint = NONE;
    existing.hasCachedAttributes = false;
    context.reply.invalidateAttributes(existing.id);
  } else if (existing) {
    detachNode(context, existing, parent, name, !exists || existing.format !== format);
  } else if (!exists && events !== 0) {
    notifications.add('delete', parent, name, events & InotifyEvent.IS_DIRECTORY ? S_IFDIR : S_IFREG);
  }
  if (!exists) return;
  const isNew = existing
    ? existing.format !== format
    : (events & NAME_EVENTS) !== 0 || parent.negativeDentries?.has(name);
  notifications.add(isNew || events & InotifyEvent.CREATE ? 'create' : 'modify', parent, name, format);
}

/** A new directory can reuse the inode number and birth time of the one it replaced, but never its watch descriptor. */
function renewWatch(context: WatcherContext, directory: Directory): void {
  context.backing.closeDirectoryFd(directory);
  if (context.externalChanges.watches.add(directory)) context.externalChanges.invalidateDirectory(directory);
}

/** Once its attributes are invalidated, any use of `node` gets ESTALE, and the kernel repeats the lookup. */
function detachNode(
  context: WatcherContext,
  node: Node,
  parent: Directory,
  name: Path,
  isDeleted: boolean,
): void {
  if (node instanceof Directory) {
    for (const [childName, child] of node.children) detachNode(context, child, node, childName, true);
    context.reply.invalidateListing(node.id);
  } else context.reply.invalidateAttributes(node.id);
  if (isDeleted) context.notifications.add('delete', parent, name, node.format);
  context.tree.remove(parent, name, 'replaced');
}
