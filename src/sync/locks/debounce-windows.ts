import type { Path } from '../../core/path.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { LockClient } from './lock-client.ts';

/** An actor that keeps saving is committed after this long. */
export const MAX_WINDOW_MS = 30_000;
const RELEASE_RETRY_MS = 500;
const FINISH_TIMEOUT_MS = 6000;

/** An actor's saves since its last commit and release. */
export interface DebounceWindow {
  readonly paths: Set<Path>;
  readonly openedAt: number;
  dueAt: number;
}

/** Tracks when each actor has gone quiet, and releases the locks of the windows that have closed. */
export class DebounceWindows {
  readonly byActor = new Map<string, DebounceWindow>();
  readonly releasable = new Set<Path>();

  constructor(private readonly context: SyncContext & { readonly locks: LockClient }) {}

  get isIdle(): boolean {
    return this.byActor.size + this.releasable.size === 0;
  }

  open(actor: string): DebounceWindow {
    const { clock, settings } = this.context;
    const window = this.byActor.get(actor) ?? {
      paths: new Set(),
      openedAt: clock.now(),
      dueAt: clock.now() + settings.quietMs,
    };
    this.byActor.set(actor, window);
    return window;
  }

  /** Opens a window for each actor with pending changes, as after a pause or a restart. */
  openAll(): void {
    for (const actor of this.context.paths.listKeys('pendingActor')) this.open(actor);
  }

  recordSave(actor: string, path: Path): void {
    const { clock, settings } = this.context;
    const window = this.open(actor);
    window.paths.add(path);
    window.dueAt = Math.min(
      clock.now() + settings.quietMs,
      window.openedAt + Math.max(MAX_WINDOW_MS, settings.quietMs),
    );
    this.releasable.delete(path);
  }

  /** Ends the actor's window now, and resolves once its locks are released. */
  async finish(actor: string): Promise<void> {
    const { locks, clock, mainQueue, notifier } = this.context;
    const window = this.open(actor);
    for (const [path, lock] of locks.own) if (lock.actor === actor) window.paths.add(path);
    window.dueAt = Math.min(window.dueAt, clock.now());
    mainQueue.wake();
    const paths = [...window.paths];
    const isFinished = (): boolean =>
      this.byActor.get(actor) !== window && !paths.some((path) => this.releasable.has(path));
    await notifier.waitUntil(isFinished, { timeoutMs: FINISH_TIMEOUT_MS });
  }

  async finishAll(): Promise<void> {
    this.openAll();
    await Promise.all([...this.byActor.keys()].map((actor) => this.finish(actor)));
  }

  scheduleRelease(paths: Iterable<Path>): void {
    const { locks, mainQueue } = this.context;
    const count = this.releasable.size;
    for (const path of paths) if (locks.own.has(path)) this.releasable.add(path);
    if (this.releasable.size > count) mainQueue.wake();
  }

  /** What kept a lock may come to nothing, such as an open that writes no change. A save opens a window instead. */
  retryRelease(paths: readonly Path[]): void {
    const isInWindow = (path: Path): boolean =>
      [...this.byActor.values()].some((window) => window.paths.has(path));
    if (paths.length > 0)
      this.context.clock.after(RELEASE_RETRY_MS, () =>
        this.scheduleRelease(paths.filter((path) => !isInWindow(path))),
      );
  }

  releaseLocks(): void {
    const { guard, guardEvents, locks } = this.context;
    const due = [...this.releasable].filter((path) => !locks.isAwaitingHost(path));
    for (const path of due) this.releasable.delete(path);
    if (due.length > 0)
      void guard.releaseLocks(due, guardEvents.sequence).then((retained) => this.retryRelease(retained));
  }
}
