import { getBaseName, getParentPath, type Path, pathFromText } from '../core/path.ts';
import { BackingStore } from './backing.ts';
import { getAttributeTimeoutMs, getEntryTimeoutMs, NegativeDentryCache } from './cache-timeouts.ts';
import { EstaleRetryTracker } from './calls/estale-retries.ts';
import type { Handle } from './calls/handles.ts';
import { ExternalChangeWatcher } from './external-changes/watcher.ts';
import type { Gate } from './gate.ts';
import type { Entry, Reply } from './kernel/reply.ts';
import type { Request } from './kernel/request.ts';
import { FuseSession } from './kernel/session.ts';
import type { Directory, Node } from './node.ts';
import { NotificationQueue } from './notifier/notification-queue.ts';
import type { WorkerMessage, WorkerSettings } from './settings.ts';
import { Tree, type TreeListener } from './tree.ts';

/** The state of one mount, shared by the request handlers. */
export class Filesystem implements TreeListener {
  /** Set before the first request. The gate is created after the filesystem, which it may call. */
  gate!: Gate;
  readonly session: FuseSession;
  readonly request: Request;
  readonly reply: Reply;
  readonly backing: BackingStore;
  readonly tree: Tree;
  readonly externalChanges: ExternalChangeWatcher;
  readonly notifications: NotificationQueue;
  readonly estaleRetries = new EstaleRetryTracker(this);
  readonly negativeDentries = new NegativeDentryCache();
  /** Keyed by backing fd, which is also the FUSE file handle. */
  readonly handles = new Map<number, Handle>();
  private readonly mappingsByDirectory = new Map<Path, Map<Path, Path>>();

  constructor(
    settings: WorkerSettings,
    readonly postMessage: (message: WorkerMessage) => void,
  ) {
    for (const { path, target } of settings.pathMappings) {
      const siblings = this.mappingsByDirectory.get(getParentPath(path)) ?? new Map<Path, Path>();
      this.mappingsByDirectory.set(
        getParentPath(path),
        siblings.set(getBaseName(path), pathFromText(target)),
      );
    }
    this.session = new FuseSession(settings.deviceFd);
    this.request = this.session.request;
    this.reply = this.session.reply;
    this.backing = new BackingStore(pathFromText(settings.root));
    this.tree = new Tree(this.backing.stat, this);
    this.externalChanges = new ExternalChangeWatcher(this);
    this.notifications = new NotificationQueue(this.session, settings);
    this.onDirectoryAttached(this.tree.root);
  }

  /** Builds the entry for `name` from `backing.stat` and increments its lookup count, so the caller must send it. */
  registerLookup(parent: Directory, name: Path): Entry {
    const { stat } = this.backing;
    const node = this.tree.upsertNode(parent, name, stat);
    node.lookupCount++;
    node.attributesFingerprint = stat.fingerprint;
    node.hasCachedAttributes = true;
    this.negativeDentries.delete(parent, name);
    return {
      id: node.id,
      entryTimeoutMs: getEntryTimeoutMs(parent, node),
      attributeTimeoutMs: getAttributeTimeoutMs(node),
      stat,
    };
  }

  /** Replies with the attributes in `backing.stat`. */
  replyWithAttributes(node: Node): void {
    node.attributesFingerprint = this.backing.stat.fingerprint;
    node.hasCachedAttributes = true;
    this.reply.sendAttributes(this.backing.stat, getAttributeTimeoutMs(node));
  }

  onDirectoryAttached(directory: Directory): void {
    const { path } = directory;
    directory.isInGitDirectory = directory.parent.isInGitDirectory || path === '.git';
    directory.pathMappings = this.mappingsByDirectory.get(path);
    this.externalChanges.watches.add(directory);
  }

  onDirectoryReplaced(directory: Directory): void {
    this.backing.closeDirectoryFd(directory);
    this.externalChanges.watches.add(directory);
    this.externalChanges.invalidateDirectory(directory);
  }

  onDirectoryRemoved(directory: Directory): void {
    this.backing.closeDirectoryFd(directory);
    this.externalChanges.watches.remove(directory);
    this.negativeDentries.clearDirectory(directory);
  }

  shouldRetain(directory: Directory): boolean {
    return this.gate.shouldWatch(directory.path);
  }
}
