import { joinPath } from '../../core/path.ts';
import { ignoreErrno } from '../kernel/errno.ts';
import { S_IFDIR } from '../kernel/libc.ts';
import { readAllDirents } from '../listing.ts';
import { type Directory, isGeneratedDirectory } from '../node.ts';
import type { WatcherContext } from './context.ts';
import { isExcludedFromWatch } from './inotify.ts';

const UNKNOWN_FORMAT = 0;

/** Finds the directories selected by `Gate.shouldWatch`. Creating a directory's node adds its watch. */
export class DirectoryWalker {
  private readonly queue: Directory[] = [];

  constructor(private readonly context: WatcherContext) {}

  get isDone(): boolean {
    return this.queue.length === 0;
  }

  enqueue(directory: Directory): void {
    if (!this.queue.includes(directory)) this.queue.push(directory);
  }

  /** Processes the queue for up to `budgetMs`. */
  runSlice(budgetMs: number): void {
    this.drainQueue(this.queue, performance.now() + budgetMs);
  }

  /** Watches all selected descendants of `directory` synchronously. */
  watchSubtree(directory: Directory): void {
    this.drainQueue([directory], Infinity);
  }

  /** Creates and returns the node for `name` if it is a directory that should be watched. */
  watchDirectory(parent: Directory, name: string): Directory | undefined {
    const { backing, gate, tree } = this.context;
    const path = joinPath(parent.path, name);
    if (isGeneratedDirectory(parent, name) || isExcludedFromWatch(path)) return undefined;
    if (!ignoreErrno(() => backing.statEntry(parent, name)) || backing.stat.format !== S_IFDIR)
      return undefined;
    return gate.shouldWatch(path) ? (tree.upsertNode(parent, name, backing.stat) as Directory) : undefined;
  }

  private drainQueue(queue: Directory[], deadline: number): void {
    const { backing } = this.context;
    while (queue.length > 0 && performance.now() < deadline) {
      const directory = queue.pop()!;
      for (const { name, format } of ignoreErrno(() => readAllDirents(backing, directory)) ?? []) {
        if (format !== S_IFDIR && format !== UNKNOWN_FORMAT && !directory.pathMappings?.has(name)) continue;
        const child = this.watchDirectory(directory, name);
        if (child) queue.push(child);
        backing.pruneFds();
      }
    }
  }
}
