import { groupBy } from '../../core/batches.ts';
import type { LedgerKind } from '../../protocol/ledger.ts';
import type { EventView, HiveState } from '../../protocol/state.ts';
import { formatCommitId } from '../../view/format.ts';
import { formatPathList, quoteText, quoteIfNeeded } from './quote.ts';

export interface Section {
  readonly title: string;
  /** Most important first. Lines contain no timestamps, so they can be diffed by equality. */
  readonly lines: readonly string[];
  /** The section's character budget in the short context. */
  readonly maxChars: number;
  /** Whether changes are sent in the middle of an agent's turn. */
  readonly urgent?: true;
  /** The title under which a diff lists the removed lines. */
  readonly endedTitle?: string;
}

const OWN_INCIDENT_KINDS: readonly LedgerKind[] = ['refusal', 'merge', 'overwrite', 'conflict', 'withheld'];
const AFFECTING_OTHER_ACTOR_KINDS: readonly LedgerKind[] = [
  'merge',
  'overwrite',
  'conflict',
  'undo',
  'rewrite',
  'release',
];
const CHANGE_KINDS: readonly LedgerKind[] = ['save', 'commit', 'merge', 'undo', 'resolve'];

export function buildSections(state: HiveState, maxTextChars: number): Section[] {
  const { you } = state;
  const events = state.activity.toReversed();
  const formatNotes = (kind: LedgerKind, candidates: readonly EventView[]): string[] =>
    candidates
      .filter((event) => event.kind === kind)
      .map(
        ({ actor, text, id }) =>
          `${quoteIfNeeded(actor)}: ${quoteText(text, maxTextChars)} (${quoteIfNeeded(id)})`,
      );
  const incidents = events.filter(
    ({ actor, other, kind }) =>
      (actor === you && OWN_INCIDENT_KINDS.includes(kind)) ||
      (other === you && AFFECTING_OTHER_ACTOR_KINDS.includes(kind)),
  );
  const leases = state.leases.map(
    ({ name, actor, intent }) => `${quoteIfNeeded(name)}: ${quoteIfNeeded(actor)} runs ${quoteText(intent)}`,
  );
  const standing = state.standing.toReversed();
  return [
    { title: 'Needs attention', lines: formatProblems(state), maxChars: 700, urgent: true },
    {
      title: 'What happened to your saves',
      lines: incidents.map(formatIncident),
      maxChars: 1000,
      urgent: true,
    },
    { title: 'Your files', lines: formatOwnFiles(state, events), maxChars: 500 },
    { title: 'Busy files', lines: formatBusyFiles(state), maxChars: 1200, endedTitle: 'No longer busy' },
    { title: 'Leases', lines: leases, maxChars: 300, endedTitle: 'Leases that ended' },
    { title: "Others' recent changes", lines: formatOtherActorsChanges(you, events), maxChars: 600 },
    {
      title: 'Decisions',
      lines: formatNotes('decision', standing),
      maxChars: 2400,
      urgent: true,
      endedTitle: 'Withdrawn decisions',
    },
    {
      title: 'Open questions',
      lines: formatNotes('question', standing),
      maxChars: 700,
      endedTitle: 'Closed questions',
    },
    { title: 'Notes', lines: formatNotes('note', events), maxChars: 500 },
  ];
}

function formatProblems({ sync, syncDetail, problems, conflicts, you }: HiveState): string[] {
  const syncProblems =
    sync === 'synced' || sync === 'syncing' ? [] : [`Hive is ${sync}: ${quoteText(syncDetail ?? '')}`];
  return [
    ...syncProblems,
    ...conflicts
      .filter(({ actor }) => actor === you)
      .map(
        ({ path, copy }) =>
          `Your save of ${quoteIfNeeded(path)} is a conflict${copy ? `, kept at ${quoteIfNeeded(copy)}` : ''}. "hive resolve" resolves it.`,
      ),
    ...problems.map((problem) => quoteText(problem)),
  ];
}

function formatIncident({ actor, kind, text, id, undoable }: EventView): string {
  return `${kind}: ${quoteIfNeeded(actor)} ${quoteText(text, 300)} (${undoable ? 'to revert: hive undo ' : ''}${quoteIfNeeded(id)})`;
}

function formatOwnFiles(
  { you, claims, locks, uncommitted }: HiveState,
  events: readonly EventView[],
): string[] {
  const getOwnPaths = (entries: readonly { actor: string; path: string }[]): string[] =>
    entries.filter(({ actor }) => actor === you).map(({ path }) => path);
  const lists = {
    Claimed: getOwnPaths(claims),
    Locked: getOwnPaths(locks),
    'Not committed yet': getOwnPaths(uncommitted),
  };
  const commit = events.find(({ actor, kind }) => actor === you && kind === 'commit');
  return [
    ...Object.entries(lists).flatMap(([title, paths]) =>
      paths.length > 0 ? `${title}: ${formatPathList(paths)}` : [],
    ),
    ...(commit
      ? [
          `Last committed: ${formatPathList(commit.paths)} (${commit.commit ? formatCommitId(commit.commit) : quoteIfNeeded(commit.id)})`,
        ]
      : []),
  ];
}

function formatBusyFiles({ you, claims, locks }: HiveState): string[] {
  const reservations = [
    ...claims.map(({ actor, path, intent }) => ({
      actor,
      path,
      description: `claimed by ${quoteIfNeeded(actor)}${intent ? ` for ${quoteText(intent)}` : ''}`,
    })),
    ...locks.map(({ actor, path }) => ({
      actor,
      path,
      description: `being edited by ${quoteIfNeeded(actor)}`,
    })),
  ].filter(({ actor }) => actor !== you);
  return [...groupBy(reservations, ({ description }) => description)].map(
    ([description, group]) =>
      `${formatPathList(
        group.map(({ path }) => path),
        8,
      )}: ${description}`,
  );
}

function formatOtherActorsChanges(you: string, events: readonly EventView[]): string[] {
  const changes = events.filter(
    ({ actor, kind, paths }) => actor !== you && CHANGE_KINDS.includes(kind) && paths.length > 0,
  );
  const seen = new Set<string>();
  return changes.flatMap(({ actor, paths, id }) => {
    const line = `${quoteIfNeeded(actor)} changed ${formatPathList(paths)}`;
    if (seen.has(line)) return [];
    seen.add(line);
    return `${line} (${quoteIfNeeded(id)})`;
  });
}
