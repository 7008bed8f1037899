import { joinPath, type Path } from '../../core/path.ts';
import { type Dentry, Directory, isGeneratedDirectory, type Node, NONE } from '../node.ts';
import type { WatcherContext } from './context.ts';
import { DirectoryPoller } from './directory-poller.ts';
import { DirectoryWalker } from './directory-walker.ts';
import {
  InotifyEvent,
  InotifyWatches,
  isExcludedFromWatch,
  NAME_EVENTS,
  type WatchListener,
} from './inotify.ts';
import { refreshEntry } from './refresh.ts';

const INITIAL_WALK_BUDGET_MS = 25;
const WALK_SLICE_MS = 1;
const NO_DENTRIES: readonly Dentry[] = [];

/**
 * Detects changes made in the repo, bypassing the mount. inotify also reports the daemon's own system calls, and
 * queues the event before the call returns. So each handler collects earlier events first, makes its call, and then
 * suppresses the events for the entries that it changed.
 */
export class ExternalChangeWatcher implements WatchListener {
  readonly watches: InotifyWatches;
  readonly walker: DirectoryWalker;
  private readonly poller: DirectoryPoller;
  private readonly pendingEvents = new Map<Directory, Map<Path, number>>();
  /** Directories in which any entry may have changed. */
  private readonly invalidatedDirectories = new Set<Directory>();
  private suppressedDentries = NO_DENTRIES;
  private hasMissedEvents = false;
  private isInitialWalkPending = false;

  constructor(private readonly context: WatcherContext) {
    this.watches = new InotifyWatches(context.backing);
    this.walker = new DirectoryWalker(context);
    this.poller = new DirectoryPoller(context, this.watches, this);
  }

  start(): void {
    this.walker.enqueue(this.context.tree.root);
    this.walker.runSlice(INITIAL_WALK_BUDGET_MS);
    this.isInitialWalkPending = !this.walker.isDone;
  }

  /** Runs one time slice of background work. Returns the delay in milliseconds until the next poll. */
  runSlice(): number {
    if (!this.walker.isDone) this.walker.runSlice(WALK_SLICE_MS);
    const delayMs = this.poller.runSlice();
    this.handlePendingEvents();
    if (this.isInitialWalkPending && this.walker.isDone) {
      this.isInitialWalkPending = false;
      this.context.gate.onExternalChange('');
    }
    return this.watches.newlyUnwatched.length > 0 ? 0 : delayMs;
  }

  collectEvents(): void {
    this.watches.drain(this);
  }

  processEvents(): void {
    this.collectEvents();
    this.handlePendingEvents();
  }

  suppressEntryEvents(parent: Directory, name: Path): void {
    this.suppressEvents([{ parent, name }]);
  }

  suppressNodeEvents(node: Node): void {
    this.suppressEvents(node.aliases ? [node, ...node.aliases] : [node]);
  }

  suppressEvents(names: readonly Dentry[]): void {
    this.suppressedDentries = names;
    this.collectEvents();
    this.suppressedDentries = NO_DENTRIES;
    for (const { parent, name } of names)
      if (parent.watchDescriptor === NONE) this.poller.updateFingerprint(parent, name);
  }

  invalidateDirectory(directory: Directory): void {
    this.invalidatedDirectories.add(directory);
  }

  /** Refreshes `path`, which Hive has changed, and any ancestors that were created or removed with it. */
  handleAppliedWrite(path: Path): void {
    this.collectEvents();
    const names = path.split('/');
    const events = [...this.traversePath(names)].map(({ parent, name }) => this.dequeueEvents(parent, name));
    let depth = 0;
    for (const { parent, name } of this.traversePath(names)) {
      const eventMask = events[depth++] ?? 0;
      const isSameDirectory =
        eventMask === 0 && parent.watchDescriptor !== NONE && parent.children.get(name) instanceof Directory;
      if (isSameDirectory && depth < names.length) continue;
      this.poller.updateFingerprint(parent, name);
      this.updateEntry(parent, name, eventMask | InotifyEvent.MOVED_TO);
    }
    this.refreshInvalidatedDirectories();
  }

  onEvent(directory: Directory, name: Path, events: number): void {
    for (const dentry of this.suppressedDentries)
      if (dentry.parent === directory && dentry.name === name) return;
    const names = this.pendingEvents.get(directory) ?? new Map<Path, number>();
    this.pendingEvents.set(directory, names.set(name, events | (names.get(name) ?? 0)));
  }

  onOverflow(): void {
    this.hasMissedEvents = true;
  }

  /** Yields a dentry for each of `names`, stopping at the first parent that has no directory node. */
  private *traversePath(names: readonly Path[]): Generator<Dentry> {
    let parent: Node | undefined = this.context.tree.root;
    for (const name of names) {
      if (!(parent instanceof Directory)) return;
      yield { parent, name };
      parent = parent.children.get(name);
    }
  }

  private dequeueEvents(parent: Directory, name: Path): number {
    const events = this.pendingEvents.get(parent)?.get(name) ?? 0;
    this.pendingEvents.get(parent)?.delete(name);
    return events;
  }

  /** The gate may re-enter this method, so each event is dequeued before it is handled. */
  private handlePendingEvents(): void {
    if (this.pendingEvents.size === 0 && this.invalidatedDirectories.size === 0 && !this.hasMissedEvents)
      return;
    for (const [parent, names] of this.pendingEvents) {
      for (const [name, events] of names) {
        names.delete(name);
        const path = joinPath(parent.path, name);
        if (isGeneratedDirectory(parent, name) || isExcludedFromWatch(path)) continue;
        if (!parent.detached) this.updateEntry(parent, name, events);
        this.context.gate.onExternalChange(path);
      }
      if (this.pendingEvents.get(parent) === names) this.pendingEvents.delete(parent);
    }
    if (this.hasMissedEvents) this.recoverFromOverflow();
    this.refreshInvalidatedDirectories();
  }

  private updateEntry(parent: Directory, name: Path, events: number): void {
    refreshEntry(this.context, parent, name, events);
    // Watches a new directory before notifying the gate, so that no change in between is missed.
    const mayBeNewDirectory =
      events & NAME_EVENTS && (events & InotifyEvent.IS_DIRECTORY || parent.watchDescriptor === NONE);
    const directory = mayBeNewDirectory ? this.walker.watchDirectory(parent, name) : undefined;
    if (directory) this.walker.watchSubtree(directory);
    this.context.backing.pruneFds();
  }

  private recoverFromOverflow(): void {
    const { tree, gate } = this.context;
    this.hasMissedEvents = false;
    this.invalidateDirectory(tree.root);
    this.refreshInvalidatedDirectories();
    this.walker.watchSubtree(tree.root);
    gate.onExternalChange('');
  }

  private refreshInvalidatedDirectories(): void {
    const { context } = this;
    for (const directory of this.invalidatedDirectories) {
      this.invalidatedDirectories.delete(directory);
      if (directory.detached) continue;
      context.backing.closeDirectoryFd(directory);
      this.watches.add(directory);
      context.reply.invalidateListing(directory.id);
      for (const name of [...directory.children.keys(), ...(directory.negativeDentries ?? [])])
        refreshEntry(context, directory, name, 0);
      context.backing.pruneFds();
    }
  }
}
