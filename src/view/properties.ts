import type { Item } from './items.ts';
import { formatEventKind, formatSyncState } from './rows.ts';
import { formatActor, joinSpans, type Line, createSpan, type Span } from './span.ts';
import {
  formatDuration,
  formatTruncatedList,
  formatPathLabel,
  formatCommitId,
  formatTimeOfDay,
} from './format.ts';

const MAX_LISTED_NAMES = 20;

export type Property = readonly [label: string, value: Line];
type OptionalProperty = readonly [label: string, value: Line | Span | string | null | undefined];

export function getItemTitle(item: Item): Span {
  switch (item.type) {
    case 'actor':
      return createSpan(item.actor.name);
    case 'file':
      return createSpan(formatPathLabel(item.file.path));
    case 'machine':
      return createSpan(item.machine.name);
    case 'event':
    case 'open-note':
      return createSpan(`${item.event.kind} ${item.event.id}`);
    case 'conflict':
      return createSpan(`Conflict in ${item.conflict.path}`);
    case 'withheld':
    case 'baseline':
      return createSpan(item.path);
    case 'problem':
      return createSpan('Problem');
    case 'lease':
      return createSpan(`Console of ${item.lease.name}`);
  }
}

/** Returns the non-empty properties of `item`, untruncated. */
export function getItemProperties(item: Item, now: number): Property[] {
  return getOptionalProperties(item, now).flatMap(([label, value]): Property[] => {
    if (!value) return [];
    const line = typeof value === 'string' ? [createSpan(value)] : 'text' in value ? [value] : value;
    return line.length > 0 ? [[label, line]] : [];
  });
}

function getOptionalProperties(item: Item, now: number): OptionalProperty[] {
  switch (item.type) {
    case 'actor': {
      const { kind, local, intent, lastActiveAt, files, waitsFor } = item.actor;
      return [
        ['Kind', `${kind}, on ${local ? 'this' : 'another'} machine`],
        ['Intent', intent],
        ['Active', formatTimeOfDay(lastActiveAt)],
        ['Holds', formatNames(files.map(({ path }) => formatPathLabel(path)))],
        ['Waits for', waitsFor === undefined ? null : formatPathLabel(waitsFor)],
      ];
    }
    case 'file': {
      const { kind, actor, intent, since, expiresAt, waiters } = item.file;
      return [
        [{ claim: 'Claimed by', lock: 'Locked by', saved: 'Saved by' }[kind], formatActor(actor)],
        ['Intent', intent],
        ['Since', since === undefined ? null : formatTimeOfDay(since)],
        ['Expires', expiresAt === undefined ? null : `in ${formatDuration(expiresAt - now)}`],
        ['Waiting', joinSpans(waiters.map(formatActor), ', ')],
      ];
    }
    case 'machine': {
      const { user, root, state, branch, head, upstream, ahead, behind, actors, dirty, dirtyCount } =
        item.machine;
      return [
        ['State', formatSyncState(state)],
        ['User', user],
        ['Repo', root],
        ['Branch', `${branch ?? 'detached'} at ${formatCommitId(head)}`],
        ['Upstream', upstream === null ? 'none' : `${upstream}, ${ahead} ahead and ${behind} behind`],
        ['Actors', formatNames(actors)],
        [
          'Dirty',
          formatNames(
            dirty.map(({ path }) => path),
            dirtyCount,
          ),
        ],
      ];
    }
    case 'event':
    case 'open-note': {
      const { at, kind, actor, text, other, paths, commit } = item.event;
      return [
        ['Description', [formatActor(actor), createSpan(` ${text}`)]],
        ['Time', joinSpans([createSpan(formatTimeOfDay(at)), formatEventKind(kind)])],
        ['With', other && formatActor(other)],
        ['Paths', formatNames(paths.map(formatPathLabel))],
        ['Commit', commit && formatCommitId(commit)],
      ];
    }
    case 'conflict': {
      const { actor, at, reason, copy } = item.conflict;
      return [
        ['Late save', [formatActor(actor), createSpan(` at ${formatTimeOfDay(at)}`)]],
        ['Reason', reason],
        ['Stored in', copy ?? 'nothing: the late save was a delete'],
      ];
    }
    case 'withheld':
    case 'baseline':
      return [
        ['Reason', item.reason],
        ['Effect', 'It stays on this machine. "hive commit PATH" commits and shares it.'],
      ];
    case 'problem':
      return [['Description', item.text]];
    case 'lease': {
      const { actor, intent, since, waiters } = item.lease;
      return [
        ['Held by', [formatActor(actor), createSpan(` since ${formatTimeOfDay(since)}`)]],
        ['Command', intent],
        ['Waiting', joinSpans(waiters.map(formatActor), ', ')],
      ];
    }
  }
}

function formatNames(names: readonly string[], totalCount = names.length): string {
  return formatTruncatedList(names.slice(0, MAX_LISTED_NAMES), totalCount);
}
