import type { Path } from '../../core/path.ts';

/**
 * The kernel emits inotify events, and invalidates a dentry without risk of deadlock, only for system calls made
 * through the mount. The notifier therefore replays each change there, and receives synthetic replies. It is a
 * separate process because a daemon killed during a call into its own mount can never exit.
 */
export interface ChangeNotification {
  readonly sequence: number;
  readonly kind: 'create' | 'modify' | 'delete';
  readonly path: Path;
  /** The `S_IFMT` bits. */
  readonly format: number;
}

/**
 * `_IO('h', 0xf1)`. The notifier issues it on the mount root with the sequence number it is about to replay. Only
 * its own daemon accepts the ioctl, which proves that the following calls will not be executed.
 */
export const PROGRESS_IOCTL = 0x68f1;
