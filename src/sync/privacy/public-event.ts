import type { Path } from '../../core/path.ts';
import { REDACTED_VERSION, type Version } from '../../core/version.ts';
import type { FileChange, LedgerEvent, LedgerKind } from '../../protocol/ledger.ts';

/** These describe this machine's private files, or quote Git, which may name anything. */
const LOCAL_KINDS: readonly LedgerKind[] = ['withheld', 'problem', 'rewrite'];

export interface EventClearance {
  isNameCleared(path: Path): boolean;
  isVersionCleared(path: Path, version: Version): boolean;
  isFiltered(path: Path): boolean;
}

/** Returns the form of `event` that other machines may get, or undefined if it stays here. `mentioned` are all paths in its text. */
export function toPublicEvent(
  event: LedgerEvent,
  mentioned: readonly Path[],
  clearance: EventClearance,
): LedgerEvent | undefined {
  const named = [...mentioned, ...(event.changes ?? []).map(({ path }) => path)];
  if (LOCAL_KINDS.includes(event.kind) || !named.every((path) => clearance.isNameCleared(path)))
    return undefined;
  if (!event.changes) return event;
  const changes: FileChange[] = [];
  for (const { path, before, after } of event.changes) {
    // A null `before` stands for the version in the event's base commit, which is what other machines had.
    if (clearance.isFiltered(path)) changes.push({ path, before: null, after: REDACTED_VERSION });
    else if (clearance.isVersionCleared(path, after))
      changes.push({
        path,
        before: before !== null && clearance.isVersionCleared(path, before) ? before : null,
        after,
      });
    else return undefined;
  }
  return { ...event, changes };
}
