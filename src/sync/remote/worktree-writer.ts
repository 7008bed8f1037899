import { getBaseName, type Path } from '../../core/path.ts';
import { ABSENT_SNAPSHOT, createSnapshot, type Snapshot } from '../../core/snapshot.ts';
import { ABSENT, type Version } from '../../core/version.ts';
import { type FileWrite, type FileWriteResult, OUTSIDE_ACTOR } from '../../guard/events.ts';
import type { OverlayEntry } from '../../protocol/values.ts';
import type { ConflictStore } from '../conflicts/conflict-store.ts';
import type { OverwriteDetector } from '../conflicts/overwrite-detector.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { formatPath } from '../model/format.ts';
import { getBaseVersion, GIT_AUTHOR, isHeldBack, isSave } from '../model/path-state.ts';
import { planWrite } from '../model/plan-write.ts';
import type { Privacy } from '../privacy/privacy.ts';
import { toHolder } from '../state/actor-names.ts';

const MAX_LISTED_OBSTACLES = 20;

/** A version that this disk should take in. */
export interface IncomingVersion {
  readonly path: Path;
  readonly snapshot: Snapshot;
  /** Without it, the version comes from a commit. */
  readonly entry?: OverlayEntry | undefined;
  readonly isSparseExcluded: boolean;
  /** A local commit that the host lacks changed the path too, so the file counts as a change to `base`. */
  readonly unsynced?: { readonly actor: string; readonly base: Version | null } | undefined;
}

interface PlannedWrite {
  readonly incoming: IncomingVersion;
  readonly snapshot: Snapshot;
  /** The local change that it merges or replaces. */
  readonly merged?: {
    readonly actor: string;
    readonly versions: readonly Version[];
    readonly base: Version | null;
  };
  readonly conflictId?: string;
}

/** `obstacles` are the private files in the way. With none, a retry may succeed. */
export type WriteOutcome = 'applied' | { readonly obstacles: readonly Path[] };
const RETRY: WriteOutcome = { obstacles: [] };

interface Dependencies extends SyncContext {
  readonly privacy: Privacy;
  readonly ledger: Ledger;
  readonly conflicts: ConflictStore;
  readonly overwrites: OverwriteDetector;
}

/** Writes other machines' versions into the tree. A local change is merged, or kept as a conflict. A private file stays. */
export class WorktreeWriter {
  constructor(private readonly context: Dependencies) {}

  /** Returns the outcome for each of `versions`. */
  write(versions: readonly IncomingVersion[]): Promise<WriteOutcome[]> {
    const changesRules = versions.some(({ path }) => getBaseName(path) === '.gitignore');
    return changesRules
      ? this.context.privacy.restrictUnignored(() => this.writeAll(versions))
      : this.writeAll(versions);
  }

  /** Returns those of `files` that are neither shared nor on their way to be. */
  async filterPrivate(files: readonly Path[]): Promise<Path[]> {
    const classifications = files.length > 0 ? await this.context.guard.classifyPaths(files) : [];
    const isPrivate = (path: Path, index: number): boolean =>
      classifications[index]!.class !== 'shared' || isHeldBack(this.context.paths.get(path));
    return files.filter(isPrivate).slice(0, MAX_LISTED_OBSTACLES);
  }

  private async writeAll(versions: readonly IncomingVersion[]): Promise<WriteOutcome[]> {
    const { guard, guardEvents, paths, names, tableStore, onStoreError } = this.context;
    const { sequence } = guardEvents;
    const plans = await Promise.all(versions.map((incoming) => this.plan(incoming)));
    const writes = plans.filter((plan) => typeof plan === 'object' && 'incoming' in plan);
    if (writes.length === 0) return plans as WriteOutcome[];
    const fileWrites = writes.map(
      ({ incoming: { path, entry, snapshot: incomingSnapshot }, snapshot }): FileWrite => {
        const { synced } = paths.get(path);
        const write = {
          version: incomingSnapshot.version,
          author: entry && toHolder(entry),
          written: snapshot.version,
        };
        paths.dispatch(path, { type: 'write-started', write });
        return {
          ...snapshot,
          path,
          actor: entry ? names.format(entry) : GIT_AUTHOR.actor,
          committed: !entry,
          replaces: synced?.version,
        };
      },
    );
    // A store that cannot be written is reported, and does not hold up the files.
    await tableStore.flush().catch(onStoreError);
    const results = await guard.applyWrites(fileWrites, sequence);
    const outcomes = new Map(
      writes.map((write, index) => [write, this.recordResult(write, results[index]!)]),
    );
    for (const [index, write] of writes.entries()) {
      if (results[index] === 'blocked') outcomes.set(write, await this.removeObstacles(write.incoming));
      else if (write.merged) await this.refreshBaseline(write.incoming.path);
    }
    return plans.map((plan) => outcomes.get(plan as PlannedWrite) ?? (plan as WriteOutcome));
  }

  private async plan(incoming: IncomingVersion): Promise<PlannedWrite | WriteOutcome> {
    const { paths, contents, conflicts, privacy, repoState } = this.context;
    const { path, snapshot, entry, isSparseExcluded, unsynced } = incoming;
    const state = paths.get(path);
    const { local } = state;
    const leavesDisk = isSparseExcluded && !entry && !local;
    // The file builds on this version already, so even one that is being written holds nothing up.
    const isMergeDue = unsynced && state.synced?.status !== 'stray';
    if (!isMergeDue && !leavesDisk && getBaseVersion(state) === snapshot.version)
      return this.recordApplied(incoming);
    if (paths.isUnchecked(path)) return RETRY;
    const change = unsynced ? { actor: local?.actor ?? unsynced.actor, base: unsynced.base } : local;
    if (!change) return { incoming, snapshot: leavesDisk ? ABSENT_SNAPSHOT : snapshot };

    const disk = await contents.readUnlessTooLarge(path);
    if (!disk) return this.recordBlocked(path, [path]);
    const base = await contents.loadBase(path, change.base, repoState.head);
    const isWithheld =
      local?.kind === 'withheld' || (local?.kind === 'baseline' && privacy.isPathPrivate(path));
    const plan = planWrite({
      path,
      incoming: snapshot,
      incomingBase: entry?.base ?? null,
      disk,
      base,
      isWithheld,
    });
    if (plan.action === 'block') return this.recordBlocked(path, [path]);
    const merged = { ...change, versions: [disk.version, ...(isSave(local) ? [local.version] : [])] };
    if (plan.action === 'write') return { incoming, snapshot: plan.snapshot, merged };
    const reason = 'it overlaps a change that another machine made first';
    const conflict = {
      path,
      actor: change.actor,
      snapshot: disk,
      base: base === undefined ? undefined : createSnapshot(base),
      reason,
    };
    return { incoming, snapshot, merged, conflictId: await conflicts.prepare(conflict) };
  }

  private recordResult(write: PlannedWrite, result: FileWriteResult): WriteOutcome {
    const { paths, contents, conflicts, overwrites, problems, ledger } = this.context;
    const { incoming, snapshot, merged, conflictId } = write;
    const { path, entry } = incoming;
    const { version } = incoming.snapshot;
    if (typeof result === 'string' || 'error' in result) {
      if (conflictId) conflicts.cancel(conflictId);
      if (typeof result === 'object')
        problems.set('write', `Cannot write ${formatPath(path)}: ${result.error}. Hive keeps trying.`);
      // A private file is not deleted along with a shared one of its name.
      if (result === 'private' && !incoming.snapshot.content) return this.recordApplied(incoming);
      if (result === 'private' || result === 'ignored')
        return this.recordBlocked(path, result === 'private' ? [path] : []);
      paths.dispatch(path, { type: 'write-failed' });
      return RETRY;
    }
    problems.delete('write');
    if (result.before && !merged) void contents.store(result.before);
    // The peer did not remove a local change that it never had.
    const before = merged ? entry && (entry.base ?? merged.base) : result.before?.version;
    if (before && entry) overwrites.recordChange(toHolder(entry), { path, before, after: version });
    else if (before) overwrites.recordCommittedChange({ path, before, after: version });
    if (conflictId) conflicts.confirm(conflictId, entry);
    if (merged) void contents.store(incoming.snapshot);
    if (merged) contents.hold(snapshot);
    this.recordApplied(incoming, write);
    if (merged && snapshot.version !== version && !merged.versions.includes(snapshot.version)) {
      const text = `had a save of ${formatPath(path)} merged with a change from another machine`;
      ledger.append({
        kind: 'merge',
        actor: merged.actor,
        text,
        paths: [path],
        other: entry && toHolder(entry),
      });
    }
    return 'applied';
  }

  private recordApplied({ path, snapshot, entry }: IncomingVersion, write?: PlannedWrite): WriteOutcome {
    const { paths, host, clock } = this.context;
    const [author, isInOverlay] = [entry && toHolder(entry), host.overlay.has(path)];
    const [written, merged] = [write?.snapshot.version, write?.merged];
    paths.dispatch(path, {
      type: 'write-applied',
      version: snapshot.version,
      author,
      isInOverlay,
      written,
      merged,
      at: clock.now(),
    });
    return 'applied';
  }

  private recordBlocked(path: Path, obstacles: readonly Path[]): WriteOutcome {
    const { paths, privacy } = this.context;
    if (obstacles.includes(path)) privacy.restrictPath(path, { code: 'private-file' });
    paths.dispatch(path, { type: 'write-failed', obstacles });
    return { obstacles };
  }

  /** Hive's own write is no change by a user. */
  private async refreshBaseline(path: Path): Promise<void> {
    const { paths, files } = this.context;
    const { local } = paths.get(path);
    const statFingerprint =
      local?.kind === 'baseline' ? ((await files.stat(path))?.fingerprint ?? ABSENT) : undefined;
    if (statFingerprint && paths.get(path).local === local)
      paths.dispatch(path, { type: 'baseline-found', statFingerprint });
  }

  /** Shared files that stand where `path` needs a directory, or inside the directory that it replaces, become conflicts. */
  private async removeObstacles({ path, entry }: IncomingVersion): Promise<WriteOutcome> {
    const { paths, guard, guardEvents, branchState, contents, conflicts, clock } = this.context;
    const { sequence } = guardEvents;
    const obstacles = await guard.listObstacles([path]);
    const privateFiles = obstacles.length > 0 ? await this.filterPrivate(obstacles) : [path];
    if (privateFiles.length > 0) return this.recordBlocked(path, privateFiles);
    for (const obstacle of obstacles) {
      // A delete from the host may be about to remove it.
      if (
        paths.isUnchecked(obstacle) ||
        (entry && !(branchState.isUpToDate && branchState.isCurrent(obstacle)))
      )
        continue;
      const snapshot = await contents.readUnlessTooLarge(obstacle);
      if (!snapshot) return this.recordBlocked(path, [obstacle]);
      const { local, pending } = paths.get(obstacle);
      const actor = (local ?? pending?.at(-1))?.actor ?? OUTSIDE_ACTOR;
      const conflict = {
        path: obstacle,
        actor,
        snapshot,
        reason: `another machine's ${formatPath(path)} needs its place`,
      };
      if (
        await conflicts.replaceFile(
          conflict,
          { ...ABSENT_SNAPSHOT, path: obstacle, actor, committed: false },
          entry,
          sequence,
        )
      )
        paths.dispatch(obstacle, {
          type: 'saved',
          actor,
          version: ABSENT,
          before: snapshot.version,
          isLogged: true,
          at: clock.now(),
        });
    }
    return RETRY;
  }
}
