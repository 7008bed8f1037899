import { UserError } from '../../core/errors.ts';
import type { Path } from '../../core/path.ts';
import { createSnapshot, type Snapshot } from '../../core/snapshot.ts';
import { mergeContent } from '../../merge/merge-content.ts';
import type { LedgerEvent } from '../../protocol/ledger.ts';
import type { SyncServices } from '../engine/services.ts';
import type { EventDraft } from '../ledger/ledger.ts';
import { formatPathList } from '../model/format.ts';
import { toHolder } from '../state/actor-names.ts';
import { findLastChange, findOtherBranch } from './last-change.ts';
import { listSteps, type LoadedStep, loadSteps, resolveActorName } from './ledger-changes.ts';
import { flushPendingSaves } from './wait.ts';
import { writeFiles } from './write-files.ts';

/** Reverts a change and keeps all later work, or changes nothing. */
export async function undoChange(
  services: SyncServices,
  caller: string,
  target: { readonly actor?: string | undefined; readonly id?: string | undefined },
): Promise<{ event: LedgerEvent; undone: LedgerEvent; paths: Path[] }> {
  const { ledger, names, windows, claims, committer, machineId } = services;
  await flushPendingSaves(services);
  const actor = target.actor
    ? await resolveActorName(services, target.actor)
    : (committer.listMassDeleters()[0] ?? caller);
  const events = target.id ? [await ledger.findEvent(target.id)] : await findLastChange(services, actor);
  const undone = events.at(-1);
  if (!undone)
    throw new UserError(
      `${actor} has no change to undo. Name another actor with --actor, or an ID from \`hive log\`.`,
    );
  const branch = target.id || undone.kind === 'rewrite' ? undefined : await findOtherBranch(services, undone);
  if (branch !== undefined)
    throw new UserError(
      `${actor}'s last change was made on the branch ${branch}. Switch to it, or name an ID from \`hive log\`.`,
    );
  const steps = await loadSteps(services, listSteps(events));
  if (steps.length === 0)
    throw new UserError(`Entry ${undone.id} changed no file, so there is nothing to undo.`);

  const paths = [...new Set(steps.map(({ path }) => path))];
  const isLocal = undone.machine === machineId;
  if (isLocal && undone.actor !== caller) await windows.finish(undone.actor);
  const isUnderClaim = isLocal && paths.some((path) => claims.findEnclosing(path)?.actor === undone.actor);
  const text = `undid a change by ${names.format(undone)} to ${formatPathList(paths)}`;
  const draft: EventDraft = {
    kind: 'undo',
    actor: caller,
    text,
    mentionedPaths: paths,
    other: toHolder(undone),
    undoes: events.map(({ id }) => id),
  };
  const edit = (current: Snapshot[]): Promise<Snapshot[]> =>
    Promise.resolve(revertSteps(steps, paths, current, undone.id));
  const event = await writeFiles(services, draft, paths, edit, isUnderClaim ? undone.actor : caller);
  await windows.finish(caller);
  return { event, undone, paths: event.changes!.map(({ path }) => path) };
}

/** Returns what `paths` hold once `steps` are taken out of their `current` content. */
function revertSteps(
  steps: readonly LoadedStep[],
  paths: readonly Path[],
  current: readonly Snapshot[],
  eventId: string,
): Snapshot[] {
  const contents = new Map(paths.map((path, index) => [path, current[index]!.content]));
  const overlaps = new Set<Path>();
  for (const { path, before, after } of steps.toReversed()) {
    const result = mergeContent(path, after, contents.get(path)!, before);
    if (result === 'overlap') overlaps.add(path);
    else contents.set(path, result.merged);
  }
  if (overlaps.size > 0) {
    const remedy = `Undo the later edit first, or revert the change by hand: \`hive diff ${eventId}\` shows it.`;
    throw new UserError(
      `A later edit overlaps that change in ${formatPathList([...overlaps])}. Nothing was changed. ${remedy}`,
    );
  }
  const reverted = paths.map((path) => createSnapshot(contents.get(path)!));
  if (reverted.some(({ version }, index) => version !== current[index]!.version)) return reverted;
  throw new UserError('That change has been taken back already. `hive log` has the IDs of earlier ones.');
}
