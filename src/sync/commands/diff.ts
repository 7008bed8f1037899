import { groupBy } from '../../core/batches.ts';
import { UserError } from '../../core/errors.ts';
import type { Path } from '../../core/path.ts';
import { REDACTED_VERSION } from '../../core/version.ts';
import { mergeContent } from '../../merge/merge-content.ts';
import { formatUnifiedPatch } from '../../merge/patch.ts';
import type { LedgerEvent } from '../../protocol/ledger.ts';
import { isOwnChange } from '../conflicts/overwrite-detector.ts';
import type { SyncServices } from '../engine/services.ts';
import { formatPath } from '../model/format.ts';
import { listSteps, type LoadedStep, loadSteps, resolveActorName } from './ledger-changes.ts';
import { flushPendingSaves } from './wait.ts';

/** A pause this long ends a task that no claim delimits. */
const TASK_GAP_MS = 60 * 60 * 1000;

export async function diffEvent(services: SyncServices, id: string): Promise<string> {
  const { tables, contents, files, paths, privacy, ledger } = services;
  const conflict = tables.conflicts.get(id);
  if (!conflict) return formatPatch(services, [await ledger.findEvent(id)]);
  const { path, version } = conflict;
  if (paths.get(path).local?.kind === 'withheld' || privacy.isPathPrivate(path))
    throw new UserError(
      `${formatPath(path)} is withheld, so it is not shown. The late save is in .hive/conflicts/.`,
    );
  return formatUnifiedPatch(path, (await files.read(path)).content, (await contents.load(version)) ?? null);
}

export async function diffPath(services: SyncServices, path: Path): Promise<string> {
  for await (const event of services.ledger.log.readNewestFirst()) {
    const changes = event.changes?.filter((change) => change.path === path);
    if (changes?.length && event.kind !== 'resolve') return formatPatch(services, [{ ...event, changes }]);
  }
  return '';
}

/** An actor's task is its work since it began, or since it last worked under another intent. */
export async function diffTask(services: SyncServices, caller: string, named?: string): Promise<string> {
  const { ledger, names } = services;
  await flushPendingSaves(services);
  const actor = named === undefined ? caller : await resolveActorName(services, named);
  const events: LedgerEvent[] = [];
  let intent: string | undefined;
  for await (const event of ledger.log.readNewestFirst()) {
    if (events.length > 0 && events.at(-1)!.at - event.at > TASK_GAP_MS) break;
    if (names.format(event) !== actor || !isOwnChange(event)) continue;
    if (event.intent && intent && event.intent !== intent) break;
    intent ??= event.intent;
    events.push(event);
  }
  return formatPatch(services, events.reverse());
}

async function formatPatch(services: SyncServices, events: readonly LedgerEvent[]): Promise<string> {
  const steps = listSteps(events);
  const redacted = new Set(steps.filter(({ after }) => after === REDACTED_VERSION).map(({ path }) => path));
  const byPath = groupBy(
    await loadSteps(
      services,
      steps.filter(({ path }) => !redacted.has(path)),
    ),
    (step) => step.path,
  );
  const combined = [...byPath.keys()].sort().flatMap((path) => combineSteps(byPath.get(path)!));
  return [
    ...[...redacted].map(
      (path) => `${formatPath(path)} has a Git filter, so only the machine that saved it shows the change\n`,
    ),
    ...combined.map(({ path, before, after }) => formatUnifiedPatch(path, before, after)),
  ].join('');
}

/** Returns one step for a file where that is possible, without what others did in between. */
function combineSteps(steps: readonly LoadedStep[]): LoadedStep[] {
  const result: LoadedStep[] = [];
  for (const step of steps) {
    const last = result.at(-1);
    const start = last && mergeContent(step.path, last.after, step.before, last.before);
    if (start && start !== 'overlap') result[result.length - 1] = { ...step, before: start.merged };
    else result.push(step);
  }
  return result;
}
