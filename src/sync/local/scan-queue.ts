import { groupBy } from '../../core/batches.ts';
import { LARGE_FILE_THRESHOLD_BYTES, MAX_BATCH, MAX_READ_BYTES } from '../../core/limits.ts';
import type { Path } from '../../core/path.ts';
import type { Snapshot } from '../../core/snapshot.ts';
import { getVersionSize } from '../../core/version.ts';
import type { PathClassification } from '../../guard/events.ts';
import type { ConflictStore } from '../conflicts/conflict-store.ts';
import type { OverwriteDetector } from '../conflicts/overwrite-detector.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { DisclosureDecision } from '../model/disclosure.ts';
import type { LocalChange, UnscannedSave } from '../model/path-state.ts';
import type { Privacy } from '../privacy/privacy.ts';
import type { BaselineTracker } from './baseline-tracker.ts';
import type { SaveSender } from './save-sender.ts';

const RETRY_MS = 1000;

interface DueSave {
  readonly path: Path;
  readonly save: UnscannedSave;
}

/** Missing if the content is neither stored nor on disk any more. */
type ScanResult = { readonly snapshot: Snapshot; readonly decision: DisclosureDecision } | undefined;

interface Dependencies extends SyncContext {
  readonly privacy: Privacy;

  readonly conflicts: ConflictStore;
  readonly overwrites: OverwriteDetector;
  readonly baselines: BaselineTracker;
  readonly sender: SaveSender;
}

/** Takes each save through the privacy check. Nothing is stored, sent or committed before that. */
export class ScanQueue {
  /** The guard's classification of the latest save, which saves asking for it. */
  hint: { readonly save: LocalChange | undefined; readonly classification: PathClassification } | undefined;
  /** Large files are scanned one at a time, while smaller saves pass them. */
  private readonly backgroundResults = new WeakMap<UnscannedSave, ScanResult>();
  private isScanningInBackground = false;

  constructor(private readonly context: Dependencies) {}

  /** Ends the delay of new and deleted files, since a command waits for them. */
  flushDelayed(): void {
    const { paths, clock } = this.context;
    for (const path of paths.list('local', 'unscanned'))
      if ((paths.get(path).local as UnscannedSave).dueAt > clock.now())
        paths.dispatch(path, { type: 'scan-requested', dueAt: 0 });
  }

  /** A Git command may have untracked a file, or taken out of HEAD a secret that therefore did not count as new. */
  rescanAll(): void {
    const { paths } = this.context;
    for (const path of paths.list('savedBy')) paths.dispatch(path, { type: 'scan-requested', dueAt: 0 });
  }

  async runCycle(): Promise<void> {
    const { sender, mainQueue } = this.context;
    for (let due = this.takeDue(); due.length > 0; due = this.takeDue()) {
      const unscanned = due.filter(({ save }) => !this.backgroundResults.has(save));
      const results = new Map(
        (await this.scan(unscanned)).map((result, index) => [unscanned[index]!.save, result]),
      );
      const cleared = due.filter(({ path, save }) =>
        this.applyResult(path, save, results.get(save) ?? this.backgroundResults.get(save)),
      );
      await sender.runCycle();
      await this.logSaves(cleared.filter(({ save }) => !save.isLogged && save.before !== save.version));
      mainQueue.wake();
    }
  }

  private takeDue(): DueSave[] {
    const { paths, clock, sendQueue, repoState } = this.context;
    // Until a Git command has been processed, the guard may call a file tracked that `git rm --cached` released.
    if (repoState.hasUnprocessedChange) return [];
    const [now, due] = [clock.now(), [] as DueSave[]];
    let byteCount = 0;
    for (const path of paths.select('local', 'unscanned')) {
      const save = paths.get(path).local as UnscannedSave;
      const size = getVersionSize(save.version);
      if (save.dueAt > now) sendQueue.scheduleAfter(save.dueAt - now);
      else if (size > LARGE_FILE_THRESHOLD_BYTES && !this.backgroundResults.has(save))
        this.scanInBackground({ path, save });
      else if (due.push({ path, save }) === MAX_BATCH || (byteCount += size) > MAX_READ_BYTES) break;
    }
    return due;
  }

  private async scan(saves: readonly DueSave[]): Promise<ScanResult[]> {
    const { contents, privacy } = this.context;
    const { hint } = this;
    const loaded = await Promise.all(saves.map(({ path, save }) => contents.loadSave(path, save.version)));
    const available = saves.flatMap(({ path, save }, index) =>
      loaded[index] === undefined
        ? []
        : [{ path, snapshot: { version: save.version, content: loaded[index] } }],
    );
    const isHinted = saves.length === 1 && saves[0]!.save === hint?.save && hint.classification.tracked;
    const decisions =
      available.length > 0
        ? await privacy.evaluateSaves(available, isHinted ? [hint.classification] : undefined)
        : [];
    const results = new Map(
      available.map(({ path, snapshot }, index) => [path, { snapshot, decision: decisions[index]! }]),
    );
    return saves.map(({ path }) => results.get(path));
  }

  private scanInBackground(due: DueSave): void {
    const { sendQueue, onError } = this.context;
    if (this.isScanningInBackground) return;
    this.isScanningInBackground = true;
    this.scan([due])
      .finally(() => (this.isScanningInBackground = false))
      .then(
        ([result]) => {
          this.backgroundResults.set(due.save, result);
          sendQueue.wake();
        },
        (error: unknown) => {
          onError(error);
          sendQueue.scheduleAfter(RETRY_MS);
        },
      );
  }

  /** Returns true if the save was cleared. */
  private applyResult(path: Path, save: UnscannedSave, result: ScanResult): boolean {
    const { paths, contents, privacy, clock } = this.context;
    if (paths.get(path).local !== save) return false;
    const { actor } = save;
    if (!result) {
      if (!paths.findInherited('unread', path))
        paths.dispatch(path, { type: 'changed', change: { actor, source: 'mount' } });
      paths.dispatch(path, { type: 'scan-requested', dueAt: clock.now() + RETRY_MS });
      return false;
    }
    const { snapshot, decision } = result;
    const isCleared = decision === 'shared' || decision === 'commit-only';
    if (isCleared) contents.storeSave(snapshot);
    if (decision === 'shared') privacy.recordCleared(path, save.version);
    paths.dispatch(path, { type: 'scanned', save, decision });

    return isCleared;
  }

  private async logSaves(saves: readonly DueSave[]): Promise<void> {
    const { baselines, overwrites, conflicts } = this.context;
    for (const [actor, group] of groupBy(saves, ({ save }) => save.actor)) {
      const changes = group.map(({ path, save }) => ({ path, before: save.before, after: save.version }));
      await baselines.logClearedSaves(actor, changes);
      for (const change of changes) {
        await overwrites.checkSave(actor, change);
        await conflicts.dropRedone(actor, change.path, change.after);
      }
    }
  }
}
