import type { StaleSaveCheck, StaleSaveResult } from '../../guard/events.ts';
import { measureChangeRetention } from '../../merge/change-retention.ts';
import { mergeContent } from '../../merge/merge-content.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { evaluateContent } from '../model/disclosure.ts';
import { formatPath } from '../model/format.ts';
import type { Privacy } from '../privacy/privacy.ts';
import type { ConflictStore } from './conflict-store.ts';

interface Dependencies extends SyncContext {
  readonly privacy: Privacy;
  readonly ledger: Ledger;
  readonly conflicts: ConflictStore;
}

/**
 * Decides a rename over a change that its writer may not have read. It runs outside the queues, since the kernel
 * holds the directory's lock until the reply.
 */
export async function resolveStaleSave(
  context: Dependencies,
  check: StaleSaveCheck,
): Promise<StaleSaveResult> {
  const { contents, conflicts, ledger, names, privacy } = context;
  const { path, actor, kind, from, changedBy } = check;
  const current = check.current ?? (await contents.readUnlessTooLarge(path));
  const submitted = check.submitted ?? (await contents.readUnlessTooLarge(from));
  // Too large to merge or to store. A refused file stays under its temporary name.
  if (!current || !submitted) return kind === 'erasure' ? 'accepted' : 'refused';
  const base = check.base === undefined ? undefined : await contents.load(check.base);
  const other = names.parse(changedBy);

  if (
    kind === 'erasure' &&
    (base === undefined || measureChangeRetention(base, current.content, submitted.content) !== 'none')
  )
    return 'accepted';
  const result =
    kind === 'merge' && base !== undefined
      ? mergeContent(path, base, current.content, submitted.content)
      : 'overlap';
  if (result !== 'overlap' && result.merged) {
    // The actor's next save will be built on what it wrote, not on the merge.
    const loadBase = (): Promise<Uint8Array | null> => Promise.resolve(base?.bytes ?? null);
    const isPrivate =
      privacy.isPathPrivate(path) ||
      (await evaluateContent(privacy, path, submitted.content!.bytes, loadBase));
    if (!isPrivate) void contents.store(submitted);
    const text = `had a save of ${formatPath(path)} merged with a change by ${changedBy} that it had not read`;
    ledger.append({ kind: 'merge', actor, text, paths: [path], other });
    return { merged: result.merged, submitted: submitted.version };
  }
  const reason = `it would have overwritten a change by ${changedBy}`;
  const baseSnapshot = base === undefined ? undefined : { version: check.base!, content: base };
  conflicts.confirm(
    await conflicts.prepare({ path, actor, snapshot: submitted, base: baseSnapshot, reason }),
    other,
  );
  return 'refused';
}
