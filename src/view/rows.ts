import type { LedgerKind } from '../protocol/ledger.ts';
import type { MachineView } from '../protocol/state.ts';
import type { SyncState } from '../protocol/values.ts';
import type { FileActivity, Item, ActorSummary } from './items.ts';
import { formatActor, joinSpans, type Line, createSpan, type Span, getPlainText, type Tone } from './span.ts';
import { formatAge, formatCount, formatPathLabel, formatCommitId, formatTimeOfDay } from './format.ts';

const KIND_TONES: Partial<Record<LedgerKind, Tone>> = {
  commit: 'success',
  push: 'success',
  resolve: 'success',
  merge: 'accent',
  decision: 'accent',
  refusal: 'warning',
  overwrite: 'warning',
  rewrite: 'warning',
  withheld: 'warning',
  question: 'warning',
  undo: 'warning',
  conflict: 'error',
  problem: 'error',
};

const SYNC_TONES: Record<SyncState, Tone> = {
  synced: 'success',
  syncing: 'accent',
  offline: 'warning',
  paused: 'warning',
  diverged: 'error',
};

/** Returns the cells of `item`. All items in one pane have the same columns. */
export function formatRow(item: Item, now: number): readonly Line[] {
  const formatAgeCell = (since?: number): Line =>
    since === undefined ? [] : [createSpan(formatAge(since, now).padStart(3), 'muted')];
  switch (item.type) {
    case 'actor': {
      const { name, isYou, lastActiveAt } = item.actor;
      return [
        joinSpans([formatActor(name), isYou && createSpan('(you)', 'muted')], ' '),
        formatActorActivity(item.actor),
        formatAgeCell(lastActiveAt),
      ];
    }
    case 'file': {
      const { kind, path, actor, isYours, since } = item.file;
      const holder = isYours ? createSpan('you', 'success') : formatActor(actor);
      return [
        [createSpan(kind, 'muted')],
        [createSpan(formatPathLabel(path))],
        [holder],
        formatFileDetails(item.file),
        formatAgeCell(since),
      ];
    }
    case 'machine': {
      const { name, local, state, branch, head } = item.machine;
      return [
        joinSpans([createSpan(name), local && createSpan('(here)', 'muted')], ' '),
        [formatSyncState(state)],
        [createSpan(branch ?? 'detached'), createSpan(` ${formatCommitId(head)}`, 'muted')],
        formatUpstreamStatus(item.machine),
      ];
    }
    case 'event': {
      const { at, kind, actor, text } = item.event;
      return [
        [createSpan(formatTimeOfDay(at), 'muted')],
        [formatEventKind(kind)],
        [formatActor(actor), createSpan(` ${text}`)],
      ];
    }
    case 'open-note': {
      const { at, kind, actor, text } = item.event;
      return [[formatEventKind(kind)], [formatActor(actor), createSpan(` ${text}`)], formatAgeCell(at)];
    }
    case 'lease': {
      const { name, actor, intent, since, waiters } = item.lease;
      const parts = [
        createSpan(name, 'strong'),
        formatActor(actor),
        formatWaiters(waiters),
        createSpan(intent, 'muted'),
      ];
      return [[createSpan('lease', 'success')], joinSpans(parts), formatAgeCell(since)];
    }
    case 'conflict': {
      const { path, actor, reason } = item.conflict;
      return [
        [createSpan('conflict', 'error')],
        joinSpans([createSpan(path), formatActor(actor), createSpan(reason, 'muted')]),
      ];
    }
    case 'withheld':
    case 'baseline': {
      const label =
        item.type === 'withheld' ? createSpan('withheld', 'warning') : createSpan('dirty', 'muted');
      return [[label], joinSpans([createSpan(item.path), createSpan(item.reason, 'muted')])];
    }
    case 'problem':
      return [[createSpan('problem', 'error')], [createSpan(item.text)]];
  }
}

/** Returns a predicate that is true if an item's text contains every word of `filter`, ignoring case. */
export function createItemMatcher(filter: string): (item: Item) => boolean {
  const words = filter.toLowerCase().split(/\s+/);
  return (item) => {
    const text = getSearchText(item).toLowerCase();
    return words.every((word) => text.includes(word));
  };
}

export function formatSyncState(state: SyncState): Span {
  return createSpan(`● ${state}`, SYNC_TONES[state]);
}

export function formatEventKind(kind: LedgerKind): Span {
  return createSpan(kind, KIND_TONES[kind] ?? 'muted');
}

function getSearchText(item: Item): string {
  // There can be thousands of file items, so skip the cost of formatRow for them.
  if (item.type !== 'file') return formatRow(item, 0).map(getPlainText).join(' ');
  const { kind, path, actor, intent = '', waiters } = item.file;
  return `${kind} ${path} ${actor} ${intent} ${waiters.join(' ')}`;
}

function formatActorActivity({ intent, files, waitsFor }: ActorSummary): Line {
  const fileLabel = files.length === 1 ? formatPathLabel(files[0]!.path) : formatCount(files.length, 'path');
  const parts = joinSpans([
    waitsFor !== undefined && createSpan(`waits for ${formatPathLabel(waitsFor)}`, 'warning'),
    !!intent && createSpan(intent),
    files.length > 0 && createSpan(fileLabel, 'muted'),
  ]);
  return parts.length > 0 ? parts : [createSpan('holds nothing', 'muted')];
}

function formatFileDetails({ waiters, intent }: FileActivity): Line {
  return joinSpans([formatWaiters(waiters), !!intent && createSpan(intent, 'muted')]);
}

function formatWaiters(waiters: readonly string[]): Span | false {
  return (
    waiters.length > 0 &&
    createSpan(waiters.length === 1 ? `${waiters[0]} waits` : `${waiters.length} wait`, 'warning')
  );
}

function formatUpstreamStatus({ upstream, ahead, behind, dirtyCount }: MachineView): Line {
  return joinSpans([
    dirtyCount > 0 && createSpan(`${dirtyCount} dirty`, 'warning'),
    upstream === null
      ? createSpan('no upstream', 'muted')
      : createSpan(`↑${ahead} ↓${behind} ${upstream}`, 'muted'),
  ]);
}
