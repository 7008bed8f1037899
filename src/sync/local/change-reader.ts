import { splitIntoBatches } from '../../core/batches.ts';
import { MAX_READ_BYTES } from '../../core/limits.ts';
import { getParentPath, type Path } from '../../core/path.ts';
import { ABSENT_SNAPSHOT, type Snapshot } from '../../core/snapshot.ts';
import { ABSENT, type Version } from '../../core/version.ts';
import { OUTSIDE_ACTOR } from '../../guard/events.ts';
import type { ConflictStore } from '../conflicts/conflict-store.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { DebounceWindows } from '../locks/debounce-windows.ts';
import type { LockClient } from '../locks/lock-client.ts';
import { evaluateSize } from '../model/disclosure.ts';
import { getDiskVersion, isHeldBack, type UnreadChange } from '../model/path-state.ts';
import { planRead } from '../model/plan-read.ts';
import type { Reason } from '../model/reasons.ts';
import type { Privacy } from '../privacy/privacy.ts';
import { recordSave } from './record-save.ts';

/** An external edit has no reliable close event, so it is read once the files have been quiet. */
const EXTERNAL_QUIET_MS = 100;
const EXTERNAL_MAX_DELAY_MS = 600;
const RETRY_MS = 100;

interface ReadFile {
  readonly path: Path;
  readonly change: UnreadChange;
  readonly isDirty: boolean;
  readonly hasReaders: boolean;
  readonly statFingerprint: string | undefined;
  /** The content, or why it is withheld without being read. */
  readonly result: Snapshot | Reason;
}

interface Dependencies extends SyncContext {
  readonly privacy: Privacy;
  readonly locks: LockClient;
  readonly windows: DebounceWindows;
  readonly conflicts: ConflictStore;
}

/** Reads the changed files whose content the guard did not capture. */
export class ChangeReader {
  private external: { readonly firstAt: number; readonly lastAt: number } | undefined;

  constructor(private readonly context: Dependencies) {}

  recordExternalEdit(): void {
    const now = this.context.clock.now();
    this.external = { firstAt: this.external?.firstAt ?? now, lastAt: now };
  }

  async runCycle(): Promise<void> {
    const { paths, repoState, repo, guard, guardEvents, notifier, mainQueue } = this.context;
    if (!paths.has('unread') || !repoState.isGitIdle || !(await this.areExternalEditsQuiet())) return;
    const { sequence } = guardEvents;
    const changes = new Map(paths.list('unread').map((path) => [path, paths.get(path).unread!]));
    const findChange = (path: Path): UnreadChange | undefined =>
      changes.get(path) ?? (path === '' ? undefined : findChange(getParentPath(path)));
    const dirty = new Set(await repo.listDirtyPaths(changes.has('') ? undefined : [...changes.keys()]));
    if (!(await repoState.checkHead())) return;
    const known = paths.entries().map(([path]) => path);
    const candidates = [...new Set([...changes.keys(), ...dirty, ...known])].filter(
      (path) => path !== '' && findChange(path),
    );

    const stillChanging: ReadFile[] = [];
    let doneCount = 0;
    for (const batch of splitIntoBatches(candidates)) {
      notifier.setProgress('Reading changed files', doneCount, candidates.length);
      doneCount += batch.length;
      for await (const files of this.readFiles(batch, dirty, findChange)) {
        const unchanged = new Set(
          await guard.filterUnchangedSince(
            files.map(([{ path }]) => path),
            sequence,
          ),
        );
        for (const [file, committed] of files) {
          if (unchanged.has(file.path)) await this.applyResult(file, committed, sequence);
          else stillChanging.push(file);
        }
      }
    }
    notifier.clearProgress();
    for (const [path, change] of changes) paths.dispatch(path, { type: 'read', change });
    for (const { path, change } of stillChanging)
      if (!paths.get(path).unread) paths.dispatch(path, { type: 'changed', change });
    if (!paths.has('unread', 'external')) this.external = undefined;
    if (paths.has('unread')) mainQueue.scheduleAfter(RETRY_MS);
  }

  private async areExternalEditsQuiet(): Promise<boolean> {
    const { clock, repoState, mainQueue } = this.context;
    if (!this.external) return true;
    const dueAt = Math.min(
      this.external.lastAt + EXTERNAL_QUIET_MS,
      this.external.firstAt + EXTERNAL_MAX_DELAY_MS,
    );
    const delayMs = dueAt > clock.now() ? dueAt - clock.now() : (await repoState.isGitBusy()) ? RETRY_MS : 0;
    if (delayMs > 0) mainQueue.scheduleAfter(delayMs);
    return delayMs === 0;
  }

  /** Yields batches of bounded size, each file with its version in HEAD. */
  private async *readFiles(
    batch: readonly Path[],
    dirty: ReadonlySet<Path>,
    findChange: (path: Path) => UnreadChange | undefined,
  ): AsyncGenerator<[ReadFile, Snapshot][]> {
    const { guard, files, paths } = this.context;
    const classifications = await guard.classifyPaths(batch);
    let [read, byteCount] = [[] as ReadFile[], 0];
    for (const [index, path] of batch.entries()) {
      const { class: pathClass, tracked, hasReaders } = classifications[index]!;
      const { local, synced } = paths.get(path);
      const isDirty = dirty.has(path);
      if (pathClass === 'local') paths.dispatch(path, { type: 'matches-synced' });
      if (pathClass === 'local' || !(local ?? synced ?? (isDirty || hasReaders))) continue;
      const stat = await files.stat(path);
      if (isDirty && local?.kind === 'baseline' && local.statFingerprint === (stat?.fingerprint ?? ABSENT))
        continue;
      const result = (stat && evaluateSize(stat.size, tracked)) ?? (await files.read(path));
      read.push({
        path,
        change: findChange(path)!,
        isDirty,
        hasReaders,
        statFingerprint: stat?.fingerprint ?? ABSENT,
        result,
      });
      if ('version' in result && (byteCount += stat?.size ?? 0) >= MAX_READ_BYTES) {
        yield* this.addCommitted(read);
        [read, byteCount] = [[], 0];
      }
    }
    yield* this.addCommitted(read);
  }

  private async *addCommitted(files: readonly ReadFile[]): AsyncGenerator<[ReadFile, Snapshot][]> {
    const { contents, repoState } = this.context;
    const tooLarge = files.filter(({ result }) => 'code' in result);
    if (tooLarge.length > 0) yield tooLarge.map((file) => [file, ABSENT_SNAPSHOT]);
    const byPath = new Map(
      files.filter(({ result }) => 'version' in result).map((file) => [file.path, file]),
    );
    for await (const batch of contents.loadCommittedBatches(repoState.head, [...byPath.keys()]))
      yield [...batch].map(([path, committed]) => [byPath.get(path)!, committed]);
  }

  private async applyResult(file: ReadFile, committed: Snapshot, eventSequence: number): Promise<void> {
    const { paths, contents, guard } = this.context;
    const { path, change, isDirty, hasReaders, result, statFingerprint } = file;
    const { actor, source, from } = change;
    if ('code' in result)
      return void paths.dispatch(
        path,
        isDirty ? { type: 'withheld', actor, reason: result } : { type: 'matches-head', version: null },
      );
    const state = paths.get(path);
    const { version } = result;
    const diskVersion = getDiskVersion(state);
    const before = diskVersion ?? committed.version;
    if (diskVersion === null && (isDirty || hasReaders)) void contents.store(committed);
    // If Git has moved HEAD, what the file held before is unknown.
    const isBeforeKnown = diskVersion !== null || (isDirty && !isHeldBack(state));
    void guard.backfillVersions([{ path, before: isBeforeKnown ? before : undefined, after: version }]);

    const plan = planRead(state, { source, isDirty, version, headVersion: committed.version });
    if (plan === 'matches-head') paths.dispatch(path, { type: plan, version });
    if (plan === 'matches-synced') paths.dispatch(path, { type: plan });
    if (plan === 'baseline') paths.dispatch(path, { type: 'baseline-found', statFingerprint });
    if (plan !== 'save') return;
    if (
      source === 'external' &&
      !isHeldBack(state) &&
      (await this.revertExternalEdit(path, before, result, eventSequence))
    )
      return;
    recordSave(this.context, { path, actor, before, after: result, from });
  }

  /** Stores an external edit of a held file as a conflict, and restores the holder's version. Returns true if it was held. */
  private async revertExternalEdit(
    path: Path,
    version: Version,
    edit: Snapshot,
    eventSequence: number,
  ): Promise<boolean> {
    const { locks, contents, conflicts, names, paths, windows } = this.context;
    const holder = locks.findHolder(path);
    const content = holder && (await contents.load(version));
    if (!holder || content === undefined) return false;
    const reason = `it was made outside the mount while ${names.format(holder)} held the file`;
    const conflict = { path, actor: OUTSIDE_ACTOR, snapshot: edit, base: { version, content }, reason };
    const write = { path, content, version, actor: names.format(holder), committed: false };
    if (await conflicts.replaceFile(conflict, write, holder, eventSequence)) windows.retryRelease([path]);
    else paths.dispatch(path, { type: 'changed', change: { actor: OUTSIDE_ACTOR, source: 'external' } });
    return true;
  }
}
