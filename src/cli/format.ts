import type { CommitSummary } from '../protocol/control.ts';
import type { EventView } from '../protocol/state.ts';
import { formatCount, formatDuration, formatTruncatedList, formatCommitId } from '../view/format.ts';
import type { Row } from './output.ts';

const MAX_LISTED = 5;

export function formatPath(path: string): string {
  return path === '' ? '.' : path;
}

export function formatList(paths: readonly string[]): string {
  return formatTruncatedList(paths.slice(0, MAX_LISTED).map(formatPath), paths.length);
}

export function formatAge(timestamp: number): string {
  return `${formatDuration(Date.now() - timestamp)} ago`;
}

export function formatCommitLine({ id, actor, subject, files }: CommitSummary): string {
  return `Committed ${formatCommitId(id)} for ${actor}: ${subject} (${formatCount(files, 'file')})`;
}

export function formatEventRow(event: EventView): Row {
  return [event.id, formatAge(event.at), event.kind, event.actor, event.text];
}
