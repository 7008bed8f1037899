import { getBaseName, type Path } from '../core/path.ts';
import { getFileMode, ABSENT_SNAPSHOT, type Snapshot, createSnapshot } from '../core/snapshot.ts';
import { ABSENT } from '../core/version.ts';
import { type Change, type Permit, type WrittenContent } from '../fs/gate.ts';
import type { AffectedFile } from './affected-paths.ts';
import { classifyPath, type GuardContext } from './context.ts';
import { type StaleSaveMerge, OUTSIDE_ACTOR } from './events.ts';
import { isGitConfig } from './git-paths.ts';
import type { LockManager } from './lock-manager.ts';
import type { OpenFile } from './open-file-table.ts';
import { reportSecretFile } from './secret-files.ts';

export interface AllowedChange {
  readonly actor: string;
  readonly change: Change;
  readonly targets: readonly AffectedFile[];
  /** Each target's content before the change. */
  readonly snapshotsBefore: readonly (Snapshot | undefined)[];
  /** The merge result, if the change is a stale rename. */
  readonly merge?: StaleSaveMerge | undefined;
}

interface CompletedSave {
  readonly actor: string;
  readonly path: Path;
  readonly before: Snapshot | undefined;
  readonly after: Snapshot | undefined;
  readonly from?: Path | undefined;
  readonly ignoredRoot?: Path | undefined;
}

function opensHandle(change: Change): boolean {
  return change.kind === 'open' || (change.kind === 'create' && change.type === 'file');
}

/** If `path` is open for writing in the mount, the change is reported after that writer's save. */
export function reportExternalChange({ openFiles, readTracker, eventQueue }: GuardContext, path: Path): void {
  const openFile = openFiles.get(path);
  if (openFile) return void (openFile.hasExternalChange = true);
  if (readTracker.isTracking(path)) readTracker.recordChange(path, OUTSIDE_ACTOR, undefined, undefined);
  eventQueue.push({ type: 'paths-modified', actor: OUTSIDE_ACTOR, paths: [path] });
}

/** Emits a `saved` event for each authorized change when it completes. */
export class SaveRecorder {
  constructor(
    private readonly context: GuardContext,
    private readonly lockManager: LockManager,
    private readonly isModifiedByGit: (path: Path) => boolean,
  ) {}

  createPermit(allowedChange: AllowedChange): Permit {
    const { change, merge } = allowedChange;
    if (opensHandle(change)) return this.createHandlePermit(allowedChange);
    const finish = (changed: boolean): void => this.finish(allowedChange, changed);
    if (!merge || change.kind !== 'rename') return { finish };
    // Write the merge directly, so that a failure or kill cannot leave unmerged content at `change.path` or
    // merged content at `change.from`.
    const writeTarget = (): void => {
      if (!this.context.disk.put(change.path, merge.merged, change.from))
        throw new Error(`Cannot write the merged file ${change.path}: its path has a type conflict.`);
    };
    return { finish, writeTarget };
  }

  /** Tracks local paths too: a temporary file may be renamed onto a shared path before it is closed. */
  private createHandlePermit({ actor, change, targets, snapshotsBefore }: AllowedChange): Permit {
    const { openFiles, readTracker } = this.context;
    const append = change.kind === 'open' && change.append;
    const files = targets.map(({ path }, index) =>
      openFiles.open(path, actor, append, snapshotsBefore[index]),
    );
    if (targets[0]?.path !== change.path) files.push(openFiles.open(change.path, actor, append, undefined));
    const canReadContent = change.kind === 'open' && change.reads && targets.length > 0;
    // Assume a read: this handle's reads are not reported if another reader fills the page cache first.
    if (canReadContent && !append && !readTracker.hasRead(actor, change.path)) {
      readTracker.recordRead(actor, change.path);
      readTracker.recordReadWriteOpen(actor, change.path);
    }
    const recordHandleRead = (): void => {
      for (const file of files) {
        if (!file.wasRead && file.path !== null) readTracker.recordRead(actor, file.path);
        file.wasRead = true;
      }
    };
    return {
      onRead: canReadContent ? recordHandleRead : undefined,
      needsContent: targets.some(({ secret }) => !secret),
      isSuperseded: () => files.some((file) => file.isSuperseded),
      finish: (changed, written) => {
        for (const file of files) if (openFiles.close(file, changed)) this.handleLastClose(file, written);
        // Some programs lock and read through the handle, and then rename a new file over it.
        if (files.some(({ wasRead, path }) => wasRead && path === null))
          readTracker.recordReadWriteOpen(actor, change.path);
      },
    };
  }

  private handleLastClose(file: OpenFile, written: WrittenContent | undefined): void {
    const { path, actor, changed, appendOnly, before, from, midWrite } = file;
    for (const link of file.links ?? [])
      if (this.context.openFiles.close(link, true)) this.handleLastClose(link, undefined);
    if (path === null) return;
    const { classifier, disk, readTracker } = this.context;
    const pathClass = classifier.getPathClass(path);
    if (file.wasRead) readTracker.recordRead(actor, path);
    if (changed) classifier.recordChange(path);
    else midWrite.version = before?.version;
    if (changed && pathClass !== 'shared') reportSecretFile(this.context, path);
    // Only a whole-tree Git command writes a shared file without a lock; its paths are rescanned when it
    // exits.
    if (changed && pathClass !== 'local' && !this.isModifiedByGit(path)) {
      // An append does not count as a read of the existing content.
      const hadReadCurrent = !appendOnly || readTracker.hasReadCurrent(actor, path);
      const writtenSnapshot = written && createSnapshot({ mode: getFileMode(written), bytes: written.bytes });
      const after = pathClass === 'secret' ? undefined : (writtenSnapshot ?? disk.capture(path));
      this.recordSave({ actor, path, before, after, from });
      if (hadReadCurrent) readTracker.recordWrite(actor, path);
    }
    if (file.wasRead) readTracker.recordReadWriteOpen(actor, path);
    if (file.hasExternalChange) reportExternalChange(this.context, path);
    if (pathClass === 'shared') this.lockManager.releaseIfUnused(path);
    else this.lockManager.releaseLock(path);
  }

  private finish({ actor, change, targets, snapshotsBefore, merge }: AllowedChange, changed: boolean): void {
    const { disk, mount, readTracker, openFiles } = this.context;
    if (changed && targets.some(({ path }) => path === change.path)) openFiles.markSuperseded(change, actor);
    if (changed) this.handleNamespaceChange(change);
    if (changed && change.kind === 'link')
      openFiles.recordLink([change.from, ...change.aliases], change.path, actor);
    targets.forEach(({ path, secret, removes, from, inDirectory, ignoredRoot }, index) => {
      const before = snapshotsBefore[index];
      const submitted = changed && from !== undefined ? merge?.submitted : undefined;
      if (submitted) mount.notifyWriteApplied(path);
      const openFile = openFiles.get(path);
      if (changed && openFile) {
        openFile.changed = true;
        if (from !== undefined) Object.assign(openFile, { actor, before, from, appendOnly: false });
        if (ignoredRoot !== undefined)
          this.recordSave({ actor, path, before, after: undefined, from, ignoredRoot });
      } else if (changed) {
        const after = removes ? ABSENT_SNAPSHOT : secret || inDirectory ? undefined : disk.capture(path);
        this.recordSave({ actor, path, before, after, from, ignoredRoot });
        if (change.kind !== 'attributes' && !(change.kind === 'link' && path !== change.path)) {
          readTracker.recordWrite(actor, path, submitted);
        }
      }
      if (secret && !openFile) this.lockManager.releaseLock(path);
      else this.lockManager.releaseIfUnused(path);
    });
  }

  private handleNamespaceChange(change: Change): void {
    const { classifier, openFiles } = this.context;
    if (change.kind === 'remove') openFiles.recordUnlink(change.path);
    if (change.kind === 'rename') {
      openFiles.recordRename(change.from, change.path, change.exchange);
      classifier.recordChange(change.from);
    }
    classifier.recordChange(change.path);
    const removedPath = change.kind === 'remove' ? change.path : change.kind === 'rename' ? change.from : '';
    if (getBaseName(removedPath) === '.git') this.context.eventQueue.push({ type: 'nested-repo-removed' });
    if (isGitConfig(change.path)) this.context.eventQueue.push({ type: 'config-changed' });
  }

  private recordSave({ actor, path, before, after, from, ignoredRoot }: CompletedSave): void {
    const { lockTable, eventQueue, readTracker, now } = this.context;
    if (after && after.version === before?.version) return;
    readTracker.recordChange(path, actor, before?.version, after?.version);
    const isEdit = before?.version !== ABSENT && after?.version !== ABSENT;
    const classification = isEdit ? classifyPath(this.context, path) : undefined;
    eventQueue.push({ type: 'saved', path, actor, before, after, from, ignoredRoot, classification });
    this.lockManager.lastSaveAt.set(actor, now());
    const lock = lockTable.getLock(path);
    if (!lock?.local) return;
    if (!lock.dirty) lock.base = before?.version;
    lock.dirty = after === undefined || after.version !== lock.base;
  }
}
