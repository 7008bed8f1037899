import type { Path } from '../../core/path.ts';
import { ABSENT, type Version } from '../../core/version.ts';
import type { CommitId } from '../../git/repo.ts';
import type { FileChange, LedgerEvent } from '../../protocol/ledger.ts';
import { isOwnChange } from '../conflicts/overwrite-detector.ts';
import type { SyncServices } from '../engine/services.ts';
import { listSteps } from './ledger-changes.ts';

/** Returns the events that `hive undo` reverts when it is given no ID, oldest first. */
export async function findLastChange(services: SyncServices, actor: string): Promise<LedgerEvent[]> {
  if (services.committer.listMassDeleters().includes(actor)) return findMassDelete(services, actor);
  for await (const events of iterateChanges(services, actor)) if (listSteps(events).length > 0) return events;
  return [];
}

/** Returns the branch that has the commit of the save `newest`, if HEAD does not. */
export async function findOtherBranch(
  { ledger, names, tables, repo, repoState }: SyncServices,
  newest: LedgerEvent,
): Promise<string | undefined> {
  let commit: CommitId | undefined;
  for await (const event of ledger.log.readNewestFirst()) {
    if (event.id === newest.id) break;
    if (event.kind === 'commit' && names.format(event) === names.format(newest)) commit = event.commit;
  }
  const containsCommit = async (head: CommitId | null): Promise<boolean> =>
    head !== null && (await repo.hasCommit(head)) && repo.isAncestor(commit!, head);
  if (!commit || !(await repo.hasCommit(commit)) || (await containsCommit(repoState.head))) return undefined;
  for (const [branch, head] of tables.lastSyncedHeads)
    if (branch !== repoState.branch && (await containsCommit(head))) return branch;
  return undefined;
}

/** Returns the deletes that wait for confirmation, however long they took, without the edits around them. */
async function findMassDelete(services: SyncServices, actor: string): Promise<LedgerEvent[]> {
  const getPendingVersion = (path: Path): Version =>
    services.paths.get(path).pending?.at(-1)?.after ?? ABSENT;
  const remaining = new Set(
    services.paths.list('pendingActor', actor).filter((path) => getPendingVersion(path) === ABSENT),
  );
  const found: LedgerEvent[] = [];
  for await (const events of iterateChanges(services, actor)) {
    const deletes = events.flatMap(({ changes = [] }) => changes.filter(({ after }) => after === ABSENT));
    if (deletes.filter(({ path }) => remaining.delete(path)).length === 0) continue;
    const deletedVersions = new Set(deletes.map(({ before }) => before));
    const isDeleteOrMove = ({ path, before, after }: FileChange): boolean =>
      (after === ABSENT || (before === ABSENT && deletedVersions.has(after))) &&
      after === getPendingVersion(path);
    const parts = events.map((event) => ({ ...event, changes: event.changes!.filter(isDeleteOrMove) }));
    found.unshift(...parts.filter(({ changes }) => changes.length > 0));
    if (remaining.size === 0) break;
  }
  return found;
}

/** Newest first. Saves with neither a pause nor a commit between them are one change. */
async function* iterateChanges(services: SyncServices, actor: string): AsyncGenerator<LedgerEvent[]> {
  let saves: LedgerEvent[] = [];
  for await (const event of iterateUnrevertedEvents(services, actor)) {
    const newer = saves.at(-1);
    if (newer && (event.kind !== 'save' || newer.at - event.at > services.settings.quietMs)) {
      yield saves.reverse();
      saves = [];
    }
    if (event.kind === 'save') saves.push(event);
    else if (event.kind !== 'commit') yield [event];
  }
  yield saves.reverse();
}

/** Yields an actor's commits and changes, newest first. Its own undos are skipped, so that each `hive undo` goes further back. */
async function* iterateUnrevertedEvents(
  { ledger, names }: SyncServices,
  actor: string,
): AsyncGenerator<LedgerEvent> {
  const undone = new Set<string>();
  let isInUndoneCommit = false;
  for await (const event of ledger.log.readNewestFirst()) {
    const isUndone = undone.has(event.id);
    if (!isUndone) for (const id of event.undoes ?? []) undone.add(id);
    if (names.format(event) !== actor) continue;
    if (event.kind === 'commit') {
      isInUndoneCommit = isUndone;
      yield event;
    } else if (!isUndone && !isInUndoneCommit && (isOwnChange(event) || event.kind === 'rewrite')) {
      if (event.kind !== 'undo' || names.format(event.other ?? event) !== actor) yield event;
    }
  }
}
