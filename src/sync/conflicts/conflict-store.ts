import { toByteString } from '../../core/bytes.ts';
import type { Path } from '../../core/path.ts';
import type { Snapshot } from '../../core/snapshot.ts';
import type { Content, Version } from '../../core/version.ts';
import { type FileWrite, isWriteApplied } from '../../guard/events.ts';
import { measureChangeRetention } from '../../merge/change-retention.ts';
import type { Holder } from '../../protocol/holder.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { formatPath } from '../model/format.ts';
import { toHolder } from '../state/actor-names.ts';
import type { Conflict } from '../state/sync-tables.ts';

export interface ConflictDraft {
  readonly path: Path;
  readonly actor: string;
  /** The save that lost. */
  readonly snapshot: Snapshot;
  readonly base?: Snapshot | undefined;
  readonly reason: string;
}

/** Saves that could not be merged. They are kept outside the tree, on the machine that made them. */
export class ConflictStore {
  /** Conflicts whose file is about to be overwritten. One that is not new was stored before, perhaps before a crash. */
  private readonly prepared = new Map<string, { readonly isNew: boolean }>();

  constructor(private readonly context: SyncContext & { readonly ledger: Ledger }) {}

  /** Resolves to the conflict's id once it is on disk, so that the file may be overwritten. `confirm` or `cancel` follows. */
  async prepare({ path, actor, snapshot, base, reason }: ConflictDraft): Promise<string> {
    const { tables, contents, clock, createId, tableStore } = this.context;
    await Promise.all([contents.store(snapshot), base && contents.store(base)]);
    const existing = this.listAt(path).find(([, conflict]) => conflict.version === snapshot.version);
    const id = existing?.[0] ?? createId();
    if (!this.prepared.has(id)) this.prepared.set(id, { isNew: !existing });
    const conflict = {
      path,
      actor,
      at: clock.now(),
      reason,
      version: snapshot.version,
      base: base?.version ?? null,
    };
    // A new object even for an existing conflict, which tells `dropRedone` that it is needed again.
    tables.conflicts.set(id, { ...conflict, ...existing?.[1] });
    await tableStore.flush();
    return id;
  }

  /** The file was not overwritten. */
  cancel(id: string): void {
    if (this.takePrepared(id)) this.context.tables.conflicts.delete(id);
  }

  confirm(id: string, other: Holder | undefined): void {
    const conflict = this.context.tables.conflicts.get(id);
    if (!this.takePrepared(id) || !conflict) return;
    const { path, actor, reason } = conflict;
    const text = `had a save of ${formatPath(path)} kept as a conflict: ${reason}`;
    this.context.ledger.append({
      id,
      kind: 'conflict',
      actor,
      text,
      paths: [path],
      other: other && toHolder(other),
    });
  }

  /** Stores a conflict, and then has the guard replace the file. Returns false, with no conflict, if it could not. */
  async replaceFile(
    draft: ConflictDraft,
    write: FileWrite,
    other: Holder | undefined,
    eventSequence: number,
  ): Promise<boolean> {
    const id = await this.prepare(draft);
    const [result] = await this.context.guard.applyWrites([write], eventSequence);
    if (isWriteApplied(result)) this.confirm(id, other);
    else this.cancel(id);
    return isWriteApplied(result);
  }

  /** Oldest first. */
  listAt(path: Path): [string, Conflict][] {
    return [...this.context.tables.conflicts]
      .filter(([, conflict]) => conflict.path === path)
      .sort(([, a], [, b]) => a.at - b.at);
  }

  /** An actor that was refused, read the file again and made the same change has nothing left to resolve. */
  async dropRedone(actor: string, path: Path, savedVersion: Version): Promise<void> {
    const { contents, tables, files } = this.context;
    for (const [id, conflict] of tables.conflicts.size > 0 ? this.listAt(path) : []) {
      if (conflict.actor !== actor || conflict.base === null) continue;
      const [base, refused, saved] = await Promise.all(
        [conflict.base, conflict.version, savedVersion].map((version) => contents.load(version)),
      );
      if (!base || !refused || !saved || !containsChange(base, refused, saved) || this.prepared.has(id))
        continue;
      // The save may be the conflict's own version, which has been replaced since.
      const { version } = await files.read(path);
      if (version === savedVersion && tables.conflicts.get(id) === conflict) tables.conflicts.delete(id);
    }
  }

  /** Returns true if the conflict was new. */
  private takePrepared(id: string): boolean {
    const isNew = this.prepared.get(id)?.isNew ?? false;
    this.prepared.delete(id);
    return isNew;
  }
}

/** Returns true if `current` has every line that `changed` added to `base`, and none that it removed. */
function containsChange(base: Content, changed: Content, current: Content): boolean {
  const collectLines = ({ bytes }: Content): Set<string> => new Set(toByteString(bytes).split('\n'));
  const [baseLines, currentLines] = [collectLines(base), collectLines(current)];
  const hasAddedLines = [...collectLines(changed)].every(
    (line) => baseLines.has(line) || currentLines.has(line),
  );
  return hasAddedLines && measureChangeRetention(base, changed, current) === 'all';
}
