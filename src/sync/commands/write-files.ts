import { sortDeletesFirst } from '../../core/batches.ts';
import { UserError } from '../../core/errors.ts';
import type { Path } from '../../core/path.ts';
import type { Snapshot } from '../../core/snapshot.ts';
import { ABSENT } from '../../core/version.ts';
import { type FileWrite, isWriteApplied } from '../../guard/events.ts';
import type { LedgerEvent } from '../../protocol/ledger.ts';
import type { SyncServices } from '../engine/services.ts';
import type { EventDraft } from '../ledger/ledger.ts';
import { recordSave } from '../local/record-save.ts';
import { formatPath, formatPathList } from '../model/format.ts';
import { requireLocks } from './acquire-locks.ts';

const LOCK_TIMEOUT_MS = 4000;

interface PlannedChange {
  readonly path: Path;
  readonly before: Snapshot;
  readonly after: Snapshot;
}

/**
 * Replaces files with what `edit` makes of them, all or none, as saves by the event's actor. Undo and resolve use it.
 * `lockActor` is the actor under whose claim that may happen.
 */
export async function writeFiles(
  services: SyncServices,
  draft: EventDraft,
  targets: readonly Path[],
  edit: (current: Snapshot[]) => Promise<Snapshot[]>,
  lockActor = draft.actor,
): Promise<LedgerEvent> {
  const { mainQueue, sendQueue, repoState, windows, paths, scanQueue, ledger } = services;
  if (repoState.pause) throw new UserError(`${repoState.pause}. Finish that first.`);
  await requireLocks(
    services,
    lockActor,
    targets,
    LOCK_TIMEOUT_MS,
    'Nothing was changed. Try again once it has finished.',
  );
  try {
    return await mainQueue.run(async () => {
      const changes = await replaceFiles(services, draft.actor, targets, edit);
      // Other machines get the event only if its versions are cleared.
      scanQueue.flushDelayed();
      // The files have changed, so the event is logged even if the scan must be retried.
      await sendQueue.run(() => scanQueue.runCycle()).catch(services.onError);
      sendQueue.wake();
      const versions = changes.map(({ path, before, after }) => ({
        path,
        before: before.version,
        after: after.version,
      }));
      return ledger.append({
        ...draft,
        paths: changes.map(({ path }) => path),
        changes: versions,
        base: repoState.head ?? undefined,
      });
    });
  } catch (error) {
    windows.scheduleRelease(targets.filter((path) => !paths.get(path).pending));
    throw error;
  } finally {
    mainQueue.wake();
  }
}

async function replaceFiles(
  services: SyncServices,
  actor: string,
  targets: readonly Path[],
  edit: (current: Snapshot[]) => Promise<Snapshot[]>,
): Promise<PlannedChange[]> {
  const { guard, guardEvents, contents, paths, files, windows } = services;
  const { sequence } = guardEvents;
  const current: Snapshot[] = [];
  for (const path of targets) {
    const snapshot = await contents.readUnlessTooLarge(path);
    if (!snapshot)
      throw new UserError(
        `${formatPath(path)} is now over 100 MiB, so Hive could keep no copy of it. Move it away first.`,
      );
    current.push(snapshot);
  }
  const edited = await edit(current);
  const planned = targets.map((path, index) => ({ path, before: current[index]!, after: edited[index]! }));
  const changes = sortDeletesFirst(
    planned.filter(({ before, after }) => before.version !== after.version),
    ({ after }) => after.content === null,
  );
  await Promise.all(changes.map(({ before }) => contents.store(before)));

  const toWrite = (path: Path, snapshot: Snapshot): FileWrite => ({
    ...snapshot,
    path,
    actor,
    committed: false,
    replaces: 'any',
  });
  const isUnchanged = (await guard.filterUnchangedSince(targets, sequence)).length === targets.length;
  const results = isUnchanged
    ? await guard.applyWrites(
        changes.map(({ path, after }) => toWrite(path, after)),
        sequence,
      )
    : [];
  const failedIndex = changes.findIndex((_, index) => !isWriteApplied(results[index]));
  if (failedIndex !== -1) {
    const written = changes.filter((_, index) => isWriteApplied(results[index])).reverse();
    const rollback = await guard.applyWrites(
      written.map(({ path, before }) => toWrite(path, before)),
      sequence,
    );
    const remaining = written.filter((_, index) => !isWriteApplied(rollback[index])).map(({ path }) => path);
    for (const path of remaining)
      paths.dispatch(path, { type: 'changed', change: { actor, source: 'mount' } });
    const name = formatPath(changes[failedIndex]!.path);
    const outcome =
      remaining.length > 0
        ? `${formatPathList(remaining)} was changed and could not be restored: \`hive undo\` reverts that.`
        : 'Nothing was changed.';
    throw new UserError(
      results[failedIndex] === 'blocked'
        ? `A file or directory stands in the way of ${name}. ${outcome} Move it, then try again.`
        : `${name} is being written, or cannot be replaced. ${outcome} Try again.`,
    );
  }
  for (const { path, before, after } of changes) {
    // Restoring a baseline does not publish it.
    if (after.version !== paths.get(path).baseline?.backup)
      recordSave(services, { path, actor, before: before.version, after, isLogged: true });
    else
      paths.dispatch(path, {
        type: 'baseline-found',
        statFingerprint: (await files.stat(path))?.fingerprint ?? ABSENT,
      });
  }
  for (const path of targets) windows.recordSave(actor, path);
  return changes;
}
