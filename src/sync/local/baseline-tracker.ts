import pLimit from 'p-limit';
import { groupBy } from '../../core/batches.ts';
import { MAX_CAPTURE_BYTES, MIB } from '../../core/limits.ts';
import { isWithin, type Path } from '../../core/path.ts';
import { ABSENT_SNAPSHOT, type Snapshot } from '../../core/snapshot.ts';
import { ABSENT } from '../../core/version.ts';
import { measureChangeRetention } from '../../merge/change-retention.ts';
import type { FileChange } from '../../protocol/ledger.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { ClaimManager } from '../locks/claim-manager.ts';
import { formatPathList } from '../model/format.ts';
import type { BaselineChange } from '../model/path-state.ts';
import type { Privacy } from '../privacy/privacy.ts';

const MAX_EAGER_BACKUP_BYTES = 64 * MIB;
/** Each file counts as at least this large, which also limits their number. */
const MIN_BACKUP_COST_BYTES = 16 * 1024;

interface Dependencies extends SyncContext {
  readonly privacy: Privacy;
  readonly ledger: Ledger;
  readonly claims: ClaimManager;
}

/** Keeps backups of baseline files, whose content Git never had, and logs the changes that replace them. */
export class BaselineTracker {
  private eagerBackupBytes = 0;
  private readonly eagerLimit = pLimit(1);
  private readonly requestedLimit = pLimit(1);
  private unpublished: Path[] = [];
  /** The ref events and Git commands up to which a stash is known to exist. */
  private stashSeenAt = '';

  constructor(private readonly context: Dependencies) {}

  handleFound(path: Path): void {
    const { guard, onError } = this.context;
    if (this.unpublished.push(path) === 1)
      queueMicrotask(() => void guard.addBaselineFiles(this.unpublished.splice(0)));
    this.eagerLimit(() => this.backUpEagerly(path)).catch(onError);
  }

  /** Makes the baseline files at or below `directories` an actor's saves, which are scanned like any other. */
  adopt(
    actor: string,
    directories: readonly Path[],
    { includeInterrupted }: { includeInterrupted: boolean },
  ): void {
    const { paths } = this.context;
    for (const path of paths.list('local', 'baseline')) {
      const { isInterrupted } = paths.get(path).local as BaselineChange;
      if (
        (includeInterrupted || !isInterrupted) &&
        directories.some((directory) => isWithin(path, directory))
      )
        paths.dispatch(path, { type: 'baseline-adopted', actor });
    }
  }

  /** The guard delays a change to `path` until this is done. One at a time, so that memory holds one file. */
  backUp(path: Path): void {
    const { guard, onError } = this.context;
    void this.requestedLimit(() => this.storeBackup(path))
      .catch(onError)
      .then(() => guard.completeBackup(path));
  }

  /** A change by `actor` has replaced the file. `captured` is its earlier content, if the guard read it. */
  markReplaced(path: Path, actor: string | undefined, captured?: Snapshot): void {
    const { paths, contents, privacy } = this.context;
    const { local, baseline } = paths.get(path);
    if (local?.kind !== 'baseline' || baseline?.replacedBy !== undefined || privacy.isPathPrivate(path))
      return;
    if (captured) void contents.store(captured);
    const backup = captured?.version ?? baseline?.backup;
    if (backup !== undefined)
      paths.dispatch(path, { type: 'baseline-updated', update: { backup, replacedBy: actor } });
  }

  /** Keeps `captured` as the backup. The replacement is logged once Git has exited, since the file may be half written. */
  handleGitOverwrite(path: Path, captured: Snapshot): void {
    this.markReplaced(path, undefined, captured);
  }

  /** Logs cleared saves. One that contains its file's baseline publishes it, so a return to that is an ordinary change. */
  async logClearedSaves(actor: string, saves: readonly FileChange[]): Promise<void> {
    const { paths, contents, repoState } = this.context;
    const { head } = repoState;
    const replacements = saves.filter(({ path }) => paths.get(path).baseline?.replacedBy !== undefined);
    this.logSaves(actor, saves);
    for (const { path, after } of replacements) {
      const [committed, backup, saved] = await Promise.all(
        [null, paths.get(path).baseline?.backup ?? null, after].map((version) =>
          contents.loadBase(path, version, head),
        ),
      );
      if (measureChangeRetention(committed ?? null, backup ?? null, saved ?? null) === 'all')
        paths.dispatch(path, { type: 'baseline-updated', update: { backup: undefined } });
    }
  }

  /** A save that replaced a baseline starts from the backup. */
  private logSaves(actor: string, saves: readonly FileChange[], isLocalOnly = false): void {
    const { ledger, repoState, claims, paths, machineId } = this.context;
    if (saves.length === 0) return;
    const changes = saves.map((save) => {
      const { baseline } = paths.get(save.path);
      const before = (baseline?.replacedBy !== undefined && baseline.backup) || save.before;
      if (baseline)
        paths.dispatch(save.path, { type: 'baseline-updated', update: { replacedBy: undefined } });
      return { ...save, before };
    });
    const savedPaths = changes.map(({ path }) => path);
    const text = `${changes.every(({ after }) => after === ABSENT) ? 'deleted' : 'saved'} ${formatPathList(savedPaths)}`;
    const intent = claims.findIntent({ machine: machineId, actor }, savedPaths);
    ledger.append({
      kind: 'save',
      actor,
      text,
      paths: savedPaths,
      changes,
      base: repoState.head ?? undefined,
      intent,
      isLocalOnly,
    });
  }

  /** Logs the replacements that led to no shared save: a delete, a return to HEAD, or a withheld version. */
  async logReplacements(): Promise<void> {
    const { paths, contents } = this.context;
    const changes: (FileChange & { actor: string })[] = [];
    for (const path of paths.list('baseline', 'replaced')) {
      if (paths.isUnchecked(path)) continue;
      const current = (await contents.readUnlessTooLarge(path)) ?? ABSENT_SNAPSHOT;
      const { baseline, local } = paths.get(path);
      if (paths.isUnchecked(path) || baseline?.replacedBy === undefined) continue;
      if (local?.kind !== 'withheld') void contents.store(current);
      if (current.version === baseline.backup)
        paths.dispatch(path, { type: 'baseline-updated', update: { replacedBy: undefined } });
      else
        changes.push({ actor: baseline.replacedBy, path, before: baseline.backup!, after: current.version });
    }
    for (const [actor, group] of groupBy(changes, (change) => change.actor))
      this.logSaves(
        actor,
        group.map(({ actor: _, ...change }) => change),
        true,
      );
    for (const { path, after } of changes)
      if (paths.get(path).local?.kind === 'baseline')
        paths.dispatch(path, { type: 'baseline-updated', update: { backup: after } });
  }

  /** With no stash and no Git operation in progress, a baseline that has left its file cannot return. */
  async expire(): Promise<void> {
    const { paths, repo, repoState, guard, guardEvents } = this.context;
    const gitState = `${repoState.changeCount} ${repoState.refEventCount}`;
    if (!paths.has('baseline', 'may-return') || !repoState.isGitIdle || gitState === this.stashSeenAt) return;
    const { sequence } = guardEvents;
    const candidates = paths.list('baseline', 'may-return').filter((path) => !paths.isUnchecked(path));
    if (candidates.length === 0 || (await repoState.isGitBusy())) return;
    if (await repo.hasStash()) return void (this.stashSeenAt = gitState);
    // `git stash pop` drops the stash before the guard reports its files.
    for (const path of await guard.filterUnchangedSince(candidates, sequence))
      paths.dispatch(path, { type: 'baseline-updated', update: { mayReturn: false } });
  }

  /** Nothing can delay a change that is made straight in the repo, so small files are backed up beforehand. */
  private async backUpEagerly(path: Path): Promise<void> {
    const stat = this.eagerBackupBytes < MAX_EAGER_BACKUP_BYTES ? await this.context.files.stat(path) : null;
    if (!stat || stat.size > MAX_CAPTURE_BYTES) return;
    this.eagerBackupBytes += Math.max(stat.size, MIN_BACKUP_COST_BYTES);
    await this.storeBackup(path);
  }

  private async storeBackup(path: Path): Promise<void> {
    const { paths, contents, files, privacy } = this.context;
    if (paths.get(path).local?.kind !== 'baseline' || privacy.isPathPrivate(path)) return;
    const snapshot = await contents.readUnlessTooLarge(path);
    const fingerprint = (await files.stat(path))?.fingerprint;
    // A store that cannot be written reports that itself.
    if (snapshot) await contents.store(snapshot).catch(() => undefined);
    const { local, baseline } = paths.get(path);
    if (
      snapshot &&
      local?.kind === 'baseline' &&
      local.statFingerprint === fingerprint &&
      baseline?.replacedBy === undefined
    )
      paths.dispatch(path, { type: 'baseline-updated', update: { backup: snapshot.version } });
  }
}
