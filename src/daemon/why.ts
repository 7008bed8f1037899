import { type Path, pathFromText, pathsOverlap, pathToText } from '../core/path.ts';
import type { ControlResults } from '../protocol/control.ts';
import type { LedgerEvent } from '../protocol/ledger.ts';
import type { ClaimView, LockView } from '../protocol/state.ts';
import type { SyncServices } from '../sync/engine/services.ts';
import { formatPrivateObstacles } from '../sync/model/format.ts';
import { formatReason } from '../sync/model/reasons.ts';
import { getWithheldReason, listPrivateObstacles } from '../sync/status/sync-status.ts';
import { buildEventView, buildLockViews } from './views.ts';

const RECENT_WINDOW_MS = 30 * 60 * 1000;
const MAX_EVENTS = 5;
const MAX_HOLDERS = 20;
const RELEVANT_EVENT_KINDS = new Set([
  'refusal',
  'overwrite',
  'conflict',
  'merge',
  'withheld',
  'rewrite',
  'problem',
]);

/** Explains what blocks `actor` at `path` or, if `path` is undefined, at its most recently refused paths. */
export async function explainBlockers(
  sync: SyncServices,
  actor: string,
  path: Path | undefined,
): Promise<ControlResults['why']> {
  const { ledger, names, clock, paths, privacy, guard } = sync;
  const recent: LedgerEvent[] = [];
  for await (const event of ledger.log.readNewestFirst()) {
    if (clock.now() - event.at > RECENT_WINDOW_MS || recent.length > 1000) break;
    if (RELEVANT_EVENT_KINDS.has(event.kind)) recent.push(event);
  }
  const concernsActor = (event: LedgerEvent): boolean =>
    names.format(event) === actor ||
    (event.kind !== 'refusal' && event.other !== undefined && names.format(event.other) === actor);
  const matching = recent.filter((event) =>
    path === undefined
      ? concernsActor(event)
      : event.paths.some((eventPath) => pathsOverlap(eventPath, path)),
  );
  // Fall back to all actors' events: a user often queries on behalf of a refused agent.
  const events = (path === undefined && matching.length === 0 ? recent : matching)
    .slice(0, MAX_EVENTS)
    .reverse();

  const { locks, claims } = buildLockViews(sync);
  const relevantPaths = path === undefined ? events.flatMap((event) => event.paths) : [path];
  const isRelevant = (lock: LockView): boolean =>
    relevantPaths.length === 0
      ? lock.actor !== actor
      : relevantPaths.some((relevantPath) => pathsOverlap(relevantPath, pathFromText(lock.path)));
  const holders = [...claims, ...locks].filter(isRelevant).slice(0, MAX_HOLDERS);
  const lines = holders.map((lock) => describeLock(sync, lock, actor));

  if (path !== undefined) {
    const name = pathToText(path) || 'the repo';
    const { local, pending } = paths.get(path);
    const reason = getWithheldReason(paths.get(path));
    const restriction = privacy.getRestriction(path, true);
    if (listPrivateObstacles(sync).includes(path)) lines.push(formatPrivateObstacles([path]));
    else if (reason)
      lines.push(
        `${name} is withheld: it ${formatReason(reason)}. It is neither sent nor committed. \`hive commit PATH\` overrides that.`,
      );
    else if (restriction)
      lines.push(
        `${name} ${formatReason(restriction)}, so changes to it stay on this machine. \`hive commit PATH\` ends that.`,
      );
    else if (local?.kind === 'baseline')
      lines.push(
        `${name} was changed before the mount or while ignored. It is left alone until it changes again, is claimed, or is named to \`hive commit\`.`,
      );
    else if (pending) lines.push(`${name} has a save by ${pending.at(-1)!.actor} that is not committed yet.`);
    else if ((await sync.files.stat(path)) && (await guard.classifyPaths([path]))[0]!.class === 'local') {
      lines.push(`${name} is local: it is never locked, sent or committed.`);
    }
    const staleness = await guard.getStaleness(actor, path);
    if (staleness && staleness.kind !== 'erasure')
      lines.push(
        `${staleness.changedBy} has changed ${name} since you read it. Read it again before you save.`,
      );
    if (sync.conflicts.listAt(path).length > 0)
      lines.push(`${name} has a conflict. \`hive conflicts\` shows it, and \`hive resolve\` ends it.`);
    if (holders.length === 0) lines.push(`Nobody holds ${name}.`);
  } else if (events.at(-1)?.kind === 'refusal' && events.at(-1)!.paths.length === 0) {
    lines.push(
      'A Git command on the whole tree runs once others have committed: `hive run --wait -- git ...` waits its turn, and --force overrides.',
    );
  } else if (holders.length === 0) {
    lines.push('Nothing is in your way now.');
  }
  return { lines, holders, events: events.map((event) => buildEventView(sync, event)) };
}

function describeLock(
  { clock, settings }: SyncServices,
  lock: LockView | ClaimView,
  requester: string,
): string {
  const name = lock.path || 'the whole repo';
  const holder = lock.actor === requester ? `${lock.actor} (you)` : lock.actor;
  if (!('intent' in lock)) {
    const advice = lock.actor === requester ? '' : ' Try again then, and read the file first.';
    return `${holder} holds ${name}, until it has been quiet for ${settings.quietMs / 1000} s.${advice}`;
  }
  const purpose = lock.intent ? ` for ${JSON.stringify(lock.intent)}` : '';
  const minutes = Math.ceil((lock.expiresAt - clock.now()) / 60_000);
  const advice =
    lock.actor === requester ? '' : ' Work on something else, or queue with `hive claim PATH --wait`.';
  return `${holder} has claimed ${name}${purpose}, for ${minutes} more min at most while idle.${advice}`;
}
