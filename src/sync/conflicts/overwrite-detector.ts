import { LRUCache } from 'lru-cache';
import type { Path } from '../../core/path.ts';
import { type Content, REDACTED_VERSION, type Version } from '../../core/version.ts';
import type { CommitId } from '../../git/repo.ts';
import { measureChangeRetention } from '../../merge/change-retention.ts';
import type { Holder } from '../../protocol/holder.ts';
import type { FileChange, LedgerEvent } from '../../protocol/ledger.ts';
import type { OverlayEntry } from '../../protocol/values.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { formatPath } from '../model/format.ts';
import { toHolder } from '../state/actor-names.ts';

const RECENT_MS = 30 * 60 * 1000;
const MAX_RUNS_PER_PATH = 4;
const MAX_TRACKED_PATHS = 10_000;
const MAX_LOADED_SAVES = 2000;

interface Author extends Holder {
  /** The time of the save, if that is not now. */
  readonly at?: number;
  /** The commit that a null `before` refers to. */
  readonly base?: CommitId | undefined;
}

/** One actor's consecutive saves of a path. */
interface SaveRun extends Author {
  readonly before: Version | null;
  readonly after: Version;
  readonly at: number;
}

/** A commit repeats an actor's saves, and a rewrite is done to it. */
export function isOwnChange({ kind, changes }: LedgerEvent): boolean {
  return ['save', 'undo', 'resolve'].includes(kind) && changes !== undefined;
}

/** Detects an accepted save that removes another actor's recent change, and reports it to both. */
export class OverwriteDetector {
  /** In order of last change, so that expired paths are at the front. */
  private readonly runs = new Map<Path, SaveRun[]>();
  /** A peer's newest save. A busy machine may get it only from its commit, which names no machine. */
  private readonly newestSaves = new LRUCache<Path, Author & { readonly version: Version }>({
    max: MAX_TRACKED_PATHS,
  });
  /** What a commit changed, until the ledger names who saved it. */
  private readonly unattributed = new LRUCache<Path, FileChange>({ max: MAX_TRACKED_PATHS });

  constructor(private readonly context: SyncContext & { readonly ledger: Ledger }) {}

  /** An editor or agent outlives a mount, and the next mount does not know what it has read. */
  async loadRecentSaves(): Promise<void> {
    const { ledger, clock, machineId } = this.context;
    const saves: LedgerEvent[] = [];
    for await (const event of ledger.log.readNewestFirst()) {
      // A peer's event may have arrived long after it happened.
      if (event.machine === machineId && clock.now() - event.at >= RECENT_MS) break;
      // Only saves, since a resolution may describe a change that the file never had.
      if (event.kind === 'save' && saves.push(event) === MAX_LOADED_SAVES) break;
    }
    for (const event of saves.reverse())
      for (const change of event.changes ?? []) this.recordChange(event, change);
  }

  recordChange(
    { machine, actor, base, at: savedAt = Infinity }: Author,
    { path, before, after }: FileChange,
  ): void {
    const now = this.context.clock.now();
    const at = Math.min(savedAt, now);
    this.unattributed.delete(path);
    if (now - at >= RECENT_MS) return;
    const runs = this.runs.get(path) ?? [];
    const last = runs.at(-1);
    const continuesRun = last?.machine === machine && last.actor === actor && last.after === before;
    runs.push({ ...(continuesRun ? runs.pop()! : { machine, actor, before, base }), after, at });
    this.runs.delete(path);
    this.runs.set(path, runs.slice(-MAX_RUNS_PER_PATH));
    for (const [oldestPath, oldestRuns] of this.runs) {
      if (now - oldestRuns.at(-1)!.at < RECENT_MS) break;
      this.runs.delete(oldestPath);
    }
  }

  recordRemoteSave({ machine, actor, path, version }: OverlayEntry): void {
    this.newestSaves.set(path, { machine, actor, version });
  }

  /** Records a version that was written from a commit. */
  recordCommittedChange(change: FileChange): void {
    const save = this.newestSaves.get(change.path);
    if (change.before === change.after) return;
    if (save?.version === change.after || save?.version === REDACTED_VERSION) this.recordChange(save, change);
    else this.unattributed.set(change.path, change);
  }

  /** Only the ledger reports a filtered file's save, or one that was committed while this machine was offline. */
  handleRemoteEvent(event: LedgerEvent): void {
    const { machine, actor, at, changes = [] } = event;
    for (const { path, after } of changes) {
      if (after !== REDACTED_VERSION && !isOwnChange(event)) continue;
      this.newestSaves.set(path, { machine, actor, at, version: after });
      const written = this.unattributed.get(path);
      if (written?.after === after) this.recordChange(event, written);
    }
  }

  hasRecentChanges(path: Path): boolean {
    return this.runs.has(path);
  }

  /** Checks a save made on this machine. A null `before` is the version in `head`. */
  async checkSave(actor: string, save: FileChange, head = this.context.repoState.head): Promise<void> {
    const { machineId, clock, contents, ledger, createId, names } = this.context;
    const { path } = save;
    const isByOther = (run: SaveRun): boolean =>
      (run.machine !== machineId || run.actor !== actor) && clock.now() - run.at < RECENT_MS;
    const otherRuns = (this.runs.get(path) ?? []).filter(isByOther);
    this.recordChange({ machine: machineId, actor, base: head ?? undefined }, save);
    if (otherRuns.length === 0) return;
    const change = { ...save, before: save.before ?? (await contents.storeCommitted(head, path)) };
    for (const run of otherRuns) {
      const base = await this.loadBefore(path, run);
      const [theirs, replaced, saved] = await Promise.all(
        [run.after, change.before, change.after].map((version) => contents.load(version)),
      );
      if (base === undefined || theirs === undefined || replaced === undefined || saved === undefined)
        continue;
      const retention = measureChangeRetention(base, theirs, saved);
      if (retention === 'all' || retention === measureChangeRetention(base, theirs, replaced)) continue;
      const id = createId();
      const text = `removed ${retention === 'some' ? 'part of ' : ''}a change by ${names.format(run)} from ${formatPath(path)}. \`hive undo ${id}\` brings it back`;
      ledger.append({
        id,
        kind: 'overwrite',
        actor,
        text,
        paths: [path],
        other: toHolder(run),
        changes: [change],
        base: head ?? undefined,
      });
    }
  }

  private async loadBefore(path: Path, { before, base }: SaveRun): Promise<Content | null | undefined> {
    const { contents, repo } = this.context;
    const isAvailable = before !== null || (base !== undefined && (await repo.hasCommit(base)));
    return isAvailable ? contents.loadBase(path, before, base ?? null) : undefined;
  }
}
