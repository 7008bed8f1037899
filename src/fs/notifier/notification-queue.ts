import { joinPath, type Path } from '../../core/path.ts';
import { libc } from '../kernel/libc.ts';
import type { FuseSession } from '../kernel/session.ts';
import type { Dentry, Directory } from '../node.ts';
import { Signal, type WorkerSettings } from '../settings.ts';
import type { ChangeNotification } from './protocol.ts';

export interface QueuedNotification extends Dentry, Pick<ChangeNotification, 'kind' | 'format'> {
  /** The node id reported to the notifier when it looks up a deleted entry. */
  placeholderNodeId?: number;
}

/** Well below the pipe capacity, so that a write never blocks. */
const MAX_IN_FLIGHT_BYTES = 16 * 1024;
const IGNORED_GIT_PATH = /^\.git\/objects\/|\.lock$/;

/** Queues notifications on the serving thread, sends them to the notifier process and tracks its progress. */
export class NotificationQueue {
  private readonly queue = new Map<string, QueuedNotification>();
  private readonly inFlight = new Map<number, { notification: QueuedNotification; bytes: number }>();
  private inFlightBytes = 0;
  private nextSequence = 1;
  private currentSequence = 0;
  private notifierPid = 0;

  constructor(
    private readonly session: Pick<FuseSession, 'hasDeferredRequest'>,
    private readonly settings: Pick<WorkerSettings, 'notifierPipeFd' | 'signals'>,
  ) {}

  /** The notification that the notifier is currently replaying. */
  get current(): QueuedNotification | undefined {
    return this.inFlight.get(this.currentSequence)?.notification;
  }

  isNotifier(tid: number): boolean {
    return tid === this.notifierPid && tid !== 0;
  }

  add(kind: ChangeNotification['kind'], parent: Directory, name: Path, format: number): void {
    // The kernel has no cache entries or watches in a directory that it has not looked up.
    if (
      parent.lookupCount === 0 ||
      (parent.isInGitDirectory && IGNORED_GIT_PATH.test(joinPath(parent.path, name)))
    )
      return;
    this.enqueue({ kind, parent, name, format });
  }

  advanceTo(sequence: number): void {
    this.currentSequence = sequence;
    for (const [sentSequence, { bytes }] of this.inFlight) {
      if (sentSequence >= sequence) break;
      this.inFlight.delete(sentSequence);
      this.inFlightBytes -= bytes;
    }
    this.flush();
  }

  flush(): void {
    this.detectNotifierRestart();
    if (this.queue.size === 0 || this.notifierPid === 0 || this.inFlightBytes > MAX_IN_FLIGHT_BYTES / 2)
      return;
    let lines = '';
    for (const [key, notification] of this.queue) {
      const { kind, parent, name, format } = notification;
      if (this.inFlightBytes >= MAX_IN_FLIGHT_BYTES) break;
      // The notifier would block on that directory's inode lock, delaying all later notifications.
      if (this.session.hasDeferredRequest(parent.id)) continue;
      const message: ChangeNotification = {
        sequence: this.nextSequence++,
        kind,
        path: joinPath(parent.path, name),
        format,
      };
      const line = `${JSON.stringify(message)}\n`;
      this.queue.delete(key);
      this.inFlight.set(message.sequence, { notification, bytes: line.length });
      this.inFlightBytes += line.length;
      lines += line;
    }
    if (lines !== '') libc.write(this.settings.notifierPipeFd, Buffer.from(lines, 'latin1'), lines.length);
  }

  /** Requeues the in-flight notifications if the notifier's pid has changed. */
  private detectNotifierRestart(): void {
    const pid = Atomics.load(this.settings.signals, Signal.NOTIFIER_PID);
    if (pid === this.notifierPid) return;
    this.notifierPid = pid;
    for (const { notification } of this.inFlight.values()) this.enqueue(notification);
    this.inFlight.clear();
    this.inFlightBytes = 0;
  }

  private enqueue(notification: QueuedNotification): void {
    const key = `${notification.kind} ${notification.parent.id} ${notification.name}`;
    this.queue.delete(key);
    this.queue.set(key, notification);
  }
}
