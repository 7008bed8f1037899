import { LRUCache } from 'lru-cache';
import { UserError } from '../../core/errors.ts';
import type { Path } from '../../core/path.ts';
import type { Snapshot } from '../../core/snapshot.ts';
import { ABSENT, parseVersion, type Version } from '../../core/version.ts';
import type { PathClassification } from '../../guard/events.ts';
import { isSecretPath } from '../../paths/names.ts';
import type { SyncContext } from '../context/sync-context.ts';
import {
  type ContentCheck,
  type DisclosureCandidate,
  type DisclosureDecision,
  evaluateContent,
  evaluateSave,
} from '../model/disclosure.ts';
import { getReasonCode } from '../model/path-state.ts';
import { formatReason, type Restriction } from '../model/reasons.ts';
import type { SecretScanner } from '../ports.ts';
import { getMetadata } from '../state/sync-tables.ts';
import type { ClearedPath, ClearedText } from './cleared.ts';
import { FingerprintIndex } from './fingerprint-index.ts';

const MAX_RECENT_PATHS = 4096;
const MAX_RECENT_VERSIONS = 4;

/** Decides which paths, versions and text may leave the machine, and owns the restrictions. */
export class Privacy implements ContentCheck {
  readonly fingerprints: FingerprintIndex;
  readonly findSecret: SecretScanner['findSecret'];
  /** The paths that hold back a local commit. Their content on disk is not sent either. */
  flaggedPaths: ReadonlySet<Path> = new Set();

  /** Paths and versions that were cleared lately, and that the path's state may no longer show. */
  private readonly recent = new LRUCache<Path, readonly Version[]>({ max: MAX_RECENT_PATHS });
  private readonly namedPaths = new LRUCache<Path, true>({ max: MAX_RECENT_PATHS });

  constructor(
    private readonly context: SyncContext,
    private readonly scanner: SecretScanner,
  ) {
    this.fingerprints = new FingerprintIndex(context);
    this.findSecret = scanner.findSecret;
  }

  findSecretLines(...args: Parameters<ContentCheck['findSecretLines']>): Promise<Path | undefined> {
    return this.fingerprints.findSecretLines(...args);
  }

  /** A directory's restriction does not reach a file in it that is shared already. */
  getRestriction(path: Path, isKnown = false): Restriction | undefined {
    const { paths } = this.context;
    return isKnown ? paths.get(path).restriction : paths.findInherited('restriction', path);
  }

  restrictPath(path: Path, restriction: Restriction): void {
    this.context.paths.dispatch(path, { type: 'restricted', restriction });
  }

  /** Restricts `path` if the file came from a private one. `version` is undefined if the content was not captured. */
  restrictDerived(
    path: Path,
    version: Version | undefined,
    base: Version | null,
    from: Path | undefined,
  ): void {
    if (version === ABSENT) return;
    const blob = version && parseVersion(version)!.blob;
    // A template that returns to its earlier content gives nothing away, even if a secret file was made from it.
    const isRestored = base !== null && parseVersion(base)?.blob === blob;
    const copy = blob && !isRestored ? this.fingerprints.findCopy(path, blob) : undefined;
    const restriction = (from === undefined ? undefined : this.findRenameRestriction(from)) ?? copy;
    if (restriction) this.restrictPath(path, restriction);
  }

  /** Only the user calls this, with `hive commit PATH`. Returns true if `path` had a restriction. */
  async liftRestriction(path: Path): Promise<boolean> {
    this.fingerprints.removeSecretFile(path);
    const wasRestricted = this.context.paths.dispatch(path, { type: 'restriction-lifted' });
    if (wasRestricted) await this.publishPinnedPaths();
    return wasRestricted;
  }

  /** The guard treats what a peer un-ignored as still ignored, since it may be a whole build directory. */
  publishPinnedPaths(): Promise<void> {
    return this.context.guard.setPinnedPaths(this.context.paths.list('restriction', 'unignored-by-peer'));
  }

  /** Runs a change to the ignore rules that came from another machine, and restricts all that it exposes. */
  async restrictUnignored<Result>(changeRules: () => Promise<Result>): Promise<Result> {
    const { files, paths, tableStore } = this.context;
    // Restricted beforehand, so that neither a save nor a crash can come between.
    const restriction = { code: 'unignored-by-peer' } as const;
    const provisional = (await files.listIgnored()).filter((path) =>
      paths.dispatch(path, { type: 'restricted', restriction }),
    );
    await Promise.all([this.publishPinnedPaths(), tableStore.flush()]);
    const result = await changeRules();
    const stillIgnored = new Set(await files.listIgnored());
    for (const path of provisional)
      if (stillIgnored.has(path)) paths.dispatch(path, { type: 'restriction-lifted' });
    await this.publishPinnedPaths();
    return result;
  }

  /** Decides each save. `classifications` are the guard's, if they are already known. */
  async evaluateSaves(
    saves: readonly { readonly path: Path; readonly snapshot: Snapshot }[],
    knownClassifications?: readonly PathClassification[],
  ): Promise<DisclosureDecision[]> {
    const { guard, repo, files, paths } = this.context;
    const savedPaths = saves.map(({ path }) => path);
    const isShared = (path: Path): boolean => {
      const { synced, pending = [] } = paths.get(path);
      return synced !== undefined || pending.some(({ isCommitOnly }) => !isCommitOnly);
    };
    if (!knownClassifications) await files.refreshIgnoreRules();
    // A commit may end a path's state after the guard has called it untracked.
    const sharedEarlier = new Set(savedPaths.filter(isShared));
    const classifications = knownClassifications ?? (await guard.classifyPaths(savedPaths));
    // The index is read each time: a mark may have been set just before the save, or in the real repo.
    const marked = new Set(
      await repo.findSkipWorktreePaths(savedPaths.filter((_, index) => classifications[index]!.tracked)),
    );
    const filters = await repo.getRedactingFilters(savedPaths);
    return Promise.all(
      saves.map(({ path, snapshot }, index) => {
        const { class: pathClass, tracked } = classifications[index]!;
        // The guard calls a file untracked that only a held-back commit has, and its delete must still be committed.
        const isFlaggedDelete = !snapshot.content && this.flaggedPaths.has(path);
        const isKnown =
          tracked ||
          isFlaggedDelete ||
          (pathClass !== 'local' && (sharedEarlier.has(path) || isShared(path)));
        const [restriction, filter] = [this.getRestriction(path, isKnown), filters.get(path)];
        return this.evaluateSnapshot(
          { path, pathClass, isKnown, restriction, filter, isSkipWorktree: marked.has(path) },
          snapshot,
        );
      }),
    );
  }

  /** Remembers that a scan has cleared `version`, before the state's earlier version is replaced. */
  recordCleared(path: Path, version: Version): void {
    const earlier = this.recent.get(path) ?? this.listClearedVersions(path);
    this.recent.set(path, [...earlier, version].slice(-MAX_RECENT_VERSIONS));
  }

  isPathPrivate(path: Path, isTracked = false): boolean {
    const { remote, pending, synced } = this.context.paths.get(path);
    const isOccupied = remote?.kind === 'blocked' && remote.obstacles.includes(path);
    const isKnown = isTracked || this.recent.has(path) || (pending ?? synced) !== undefined;
    return isOccupied || this.flaggedPaths.has(path) || this.getRestriction(path, isKnown) !== undefined;
  }

  /** Returns undefined unless the host may learn this name. An untracked path is named first by a cleared save. */
  clearPath(path: Path, isTracked = false): ClearedPath | undefined {
    const { host, paths } = this.context;
    if (this.isPathPrivate(path, isTracked)) return undefined;
    if (isTracked && !this.recent.get(path)) this.recent.set(path, this.listClearedVersions(path));
    const { pending, synced } = paths.get(path);
    const isKnown =
      this.recent.has(path) ||
      host.overlay.has(path) ||
      host.locks.has(path) ||
      (pending ?? synced) !== undefined;
    return isKnown ? (path as ClearedPath) : undefined;
  }

  /** Clears paths that a user typed in a command that addresses the team, such as `hive claim`. */
  clearNamedPaths(paths: readonly Path[]): ClearedPath[] {
    for (const path of paths) this.namedPaths.set(path, true);
    return [...paths] as ClearedPath[];
  }

  isNameCleared(path: Path): boolean {
    return (
      this.namedPaths.has(path) || this.context.host.claims.has(path) || this.clearPath(path) !== undefined
    );
  }

  /** A hash lets its reader test guesses, so it is as private as the content. */
  isVersionCleared(path: Path, version: Version): boolean {
    if (this.flaggedPaths.has(path)) return false;
    return (
      version === ABSENT ||
      !!this.recent.peek(path)?.includes(version) ||
      this.listClearedVersions(path).includes(version)
    );
  }

  /** Throws if `text` holds a secret. `label` names it in the message, such as "note". */
  async clearText(text: string, label: string): Promise<ClearedText> {
    const reason = await evaluateContent(this, '', Buffer.from(text), () => Promise.resolve(null));
    if (reason)
      throw new UserError(
        `The ${label} ${formatReason(reason)}, and every machine would get it. Take that out, and try again.`,
      );
    return text as ClearedText;
  }

  async redactText(text: string): Promise<ClearedText> {
    return (await this.scanner.redactSecrets(text)) as ClearedText;
  }

  private findRenameRestriction(from: Path): Restriction | undefined {
    const { paths, tables } = this.context;
    const { local } = paths.get(from);
    const inherited = this.getRestriction(from, this.recent.has(from));
    if (inherited)
      return inherited.code === 'filter-required' ? inherited : { code: 'derived-from-secret', source: from };
    const reason = getReasonCode(local);
    if (isSecretPath(from) || reason === 'skip-worktree')
      return { code: 'derived-from-secret', source: from };
    return tables.filteredPaths.has(from) || reason === 'filter-missing'
      ? { code: 'filter-required', source: from }
      : undefined;
  }

  private listClearedVersions(path: Path): Version[] {
    const { synced, pending = [] } = this.context.paths.get(path);
    const scanned = pending.flatMap(({ after, isCommitOnly }) => (isCommitOnly ? [] : [after]));
    return synced && synced.status !== 'stray' ? [synced.version, ...scanned] : scanned;
  }

  private async evaluateSnapshot(
    candidate: DisclosureCandidate,
    { version, content }: Snapshot,
  ): Promise<DisclosureDecision> {
    const { paths, contents, repoState, tables } = this.context;
    const { path, filter } = candidate;
    // `git-crypt lock` removes the filter, and then writes each file as HEAD stores it.
    if (
      filter &&
      !filter.isConfigured &&
      (await contents.loadCommitted(repoState.head, [path]))[0]!.version === version
    )
      return 'local';
    // What the file held before is no reference: it may have been ignored then, and never scanned.
    const { synced } = paths.get(path);
    const reference = synced?.status === 'applied' ? synced.version : null;
    let reliesOnHead = false;
    const loadPrevious = async (): Promise<Uint8Array | null> => {
      reliesOnHead = reference === null;
      return (await contents.loadBase(path, reference, repoState.head))?.bytes ?? null;
    };
    const decision = await evaluateSave(this, candidate, content?.bytes ?? null, loadPrevious);
    if (decision === 'commit-only') this.fingerprints.addFilteredFile(path, version);
    else if (decision === 'shared') tables.filteredPaths.delete(path);
    else if (decision !== 'local' && decision.code === 'secret-name')
      this.restrictPath(path, { code: 'secret-name' });
    // A flagged file, and a finding that only HEAD excuses, may travel only as far as the commit scan lets HEAD.
    const dependsOnHead = this.flaggedPaths.has(path) || (reliesOnHead && !getMetadata(tables).isShared);
    return decision === 'shared' && dependsOnHead ? 'commit-only' : decision;
  }
}
