import type { BackingStore } from '../backing.ts';
import type { HandleContext } from '../calls/handles.ts';
import type { Gate } from '../gate.ts';
import type { Reply } from '../kernel/reply.ts';
import type { Directory } from '../node.ts';
import type { NotificationQueue } from '../notifier/notification-queue.ts';
import type { Tree } from '../tree.ts';
import type { InotifyWatches } from './inotify.ts';

/** The part of the filesystem state that is needed to detect and handle external changes. */
export interface WatcherContext extends Pick<HandleContext, 'handles'> {
  readonly backing: BackingStore;
  readonly tree: Tree;
  readonly gate: Pick<Gate, 'onExternalChange' | 'onOverwrite' | 'shouldWatch'>;
  readonly reply: Pick<Reply, 'invalidateAttributes' | 'invalidateListing'>;
  readonly notifications: Pick<NotificationQueue, 'add'>;
  readonly externalChanges: {
    readonly watches: Pick<InotifyWatches, 'add'>;
    invalidateDirectory(directory: Directory): void;
  };
}
