import { collectAncestors } from '../core/ancestors.ts';
import { getErrorMessage } from '../core/errors.ts';
import type { Path } from '../core/path.ts';
import { ABSENT } from '../core/version.ts';
import { type GuardContext, isPathUnchangedSince } from './context.ts';
import type { FileWriteResult, FileWrite } from './events.ts';
import type { Guard } from './guard.ts';

/** Applies `writes` in order, skipping those invalidated by an event after `eventSequence`. */
export function applyWrites(
  guard: Guard,
  writes: readonly FileWrite[],
  eventSequence: number,
): FileWriteResult[] {
  const { context } = guard;
  // A user's `git commit` may be moving HEAD away from the commit that `write.content` was read from.
  const headMayMove = guard.gitCoordinator.findActiveCommand() !== undefined;
  const worktreeMayDiffer =
    guard.gitCoordinator.findWorktreeBlocker('') !== undefined ||
    context.eventQueue.hasGitCommandExitedSince(eventSequence);
  return writes.map((write) => {
    if (write.committed && headMayMove) return 'busy';
    if (worktreeMayDiffer || !isPathUnchangedSince(context, write.path, eventSequence)) return 'busy';
    try {
      const result = applyWrite(guard, write);
      return result === 'blocked' && !areConflictingPathsUnchanged(context, write.path, eventSequence)
        ? 'busy'
        : result;
    } catch (error) {
      return { error: getErrorMessage(error) };
    }
  });
}

/** Returns the files that stand where one of `paths` needs a directory, or inside a directory that it would replace. */
export function listObstacles({ disk }: GuardContext, paths: readonly Path[]): Path[] {
  const atAncestors = [...collectAncestors(paths)].filter((path) =>
    disk.listFilesWithin(path, () => true).includes(path),
  );
  return [
    ...atAncestors,
    ...paths.flatMap((path) => disk.listFilesWithin(path, () => false).filter((file) => file !== path)),
  ];
}

function areConflictingPathsUnchanged(context: GuardContext, path: Path, eventSequence: number): boolean {
  return listObstacles(context, [path]).every(
    (other) =>
      context.classifier.getPathClass(other) !== 'shared' ||
      isPathUnchangedSince(context, other, eventSequence),
  );
}

function applyWrite(
  { context, lockManager }: Guard,
  { path, content, version, actor, committed, replaces }: FileWrite,
): FileWriteResult {
  const { classifier, disk, lockTable, mount, readTracker, now } = context;
  const before = disk.capture(path);
  if (before?.version !== version) {
    const pathClass = classifier.getPathClass(path);
    const isReplaceable =
      replaces === 'any' || (before !== undefined && [ABSENT, replaces].includes(before.version));
    if (pathClass !== 'shared' && !isReplaceable) return 'private';
    if (pathClass === 'local' && content && !committed && replaces !== 'any') return 'ignored';
    if (!disk.put(path, content)) return 'blocked';
    mount.notifyWriteApplied(path);
    classifier.recordChange(path);
    // An undo or resolve is the actor's own save, but counts as a read only if the actor was up to date.
    const hadReadCurrent = readTracker.hasReadCurrent(actor, path);
    if (readTracker.isTracking(path)) readTracker.recordChange(path, actor, before?.version, version);
    if (hadReadCurrent) readTracker.recordWrite(actor, path);
  }
  if (committed && content) classifier.track(path, true);
  const lock = lockTable.getLock(path);
  // `lock.base` is obsolete now: restoring that version is an ordinary change, and must not release the lock.
  if (lock) Object.assign(lock, { dirty: lock.dirty || lock.actor === actor, base: undefined });
  if (lock?.actor === actor) lockManager.lastSaveAt.set(actor, now());
  return { before };
}
