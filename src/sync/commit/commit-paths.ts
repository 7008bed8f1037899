import { UserError } from '../../core/errors.ts';
import type { Path } from '../../core/path.ts';
import { ABSENT, type Content } from '../../core/version.ts';
import type { CommitFile, CommitId } from '../../git/repo.ts';
import type { CommitSummary } from '../../protocol/control.ts';
import type { OverwriteDetector } from '../conflicts/overwrite-detector.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { ClaimManager } from '../locks/claim-manager.ts';
import { formatCommitMessage, formatPath, formatPathList, formatSubject } from '../model/format.ts';
import { hasUnacknowledgedSave, type LocalChange, type PendingChange } from '../model/path-state.ts';
import type { ClearedText } from '../privacy/cleared.ts';
import type { Privacy } from '../privacy/privacy.ts';
import { moveHead } from '../remote/move-head.ts';
import type { OverlayApplier } from '../remote/overlay-applier.ts';
import type { WorktreeWriter } from '../remote/worktree-writer.ts';

export interface CommitRequest {
  readonly actor: string;
  readonly paths: readonly Path[];
  /** Files that the user named. They are committed from the disk, whatever holds them back. */
  readonly approved?: readonly Path[] | undefined;
  readonly message?: ClearedText | undefined;
}

export interface CommitDependencies extends SyncContext {
  readonly privacy: Privacy;
  readonly ledger: Ledger;
  readonly claims: ClaimManager;
  readonly overwrites: OverwriteDetector;
  readonly writer: WorktreeWriter;
  readonly applier: OverlayApplier;
}

/** Returns true if the newest pending change at `path` is one that the host has, or cannot be asked about. */
export function isCommittable({ paths, branchState, privacy }: CommitDependencies, path: Path): boolean {
  const state = paths.get(path);
  if (paths.findInherited('unread', path)) return false;
  if (branchState.isStandalone || privacy.flaggedPaths.has(path)) return state.local?.kind !== 'unscanned';
  const isSynced =
    !hasUnacknowledgedSave(state) ||
    (state.pending !== undefined && state.synced?.version === state.pending.at(-1)!.after);
  return isSynced && branchState.isCurrent(path);
}

/** Returns the file for a commit of `version`, loaded from the store. Content that is gone leaves the pending changes. */
export function toCommitFile(
  { contents, paths }: SyncContext,
  path: Path,
  { after, actor }: PendingChange,
): Required<CommitFile> {
  async function load(): Promise<Content | null> {
    const content = await contents.loadSave(path, after);
    if (content !== undefined) return content;
    if (paths.get(path).pending?.at(-1)?.after === after) {
      paths.dispatch(path, { type: 'withdrawn' });
      paths.dispatch(path, { type: 'changed', change: { actor, source: 'mount' } });
    }
    throw new UserError(
      `The saved version of ${formatPath(path)} is no longer stored. The file is read again.`,
    );
  }
  return { path, load };
}

/**
 * Commits the stored content that was scanned. Requires the main queue.
 * Returns null if that changes nothing, and undefined if Git is in use or an approved file is changing.
 */
export async function commitPaths(
  context: CommitDependencies,
  request: CommitRequest,
): Promise<CommitSummary | null | undefined> {
  const { repoState, notifier } = context;
  await withdrawUntrackable(context, request.paths);
  return repoState.withGitMutex(() => createCommit(context, request)).finally(() => notifier.clearProgress());
}

async function createCommit(
  context: CommitDependencies,
  request: CommitRequest,
): Promise<CommitSummary | null | undefined> {
  const {
    repoState,
    repo,
    guard,
    guardEvents,
    paths,
    claims,
    ledger,
    provenance,
    privacy,
    notifier,
    machineId,
    files,
  } = context;
  const { actor, message, approved = [] } = request;
  const { sequence } = guardEvents;
  const candidates = request.paths.filter((path) => paths.get(path).pending);
  if (!candidates.every((path) => isCommittable(context, path))) return undefined;
  const changes = new Map(candidates.map((path) => [path, paths.get(path).pending!.at(-1)!]));
  const committedPaths = [...changes.keys(), ...approved];
  if (committedPaths.length === 0) return null;
  const intent = claims.findIntent({ machine: machineId, actor }, committedPaths);
  const text =
    message?.trim() ||
    formatSubject(
      intent ??
        `${approved.length > 0 ? 'Update' : chooseVerb([...changes.values()])} ${formatPathList(committedPaths)}`,
    );
  const base = repoState.head;
  const commitFiles = [
    ...[...changes].map(([path, change]) => toCommitFile(context, path, change)),
    ...approved.map((path) => ({ path })),
  ];
  const id = await repo.buildCommit(base, commitFiles, formatCommitMessage(text, [actor]), (done, total) =>
    notifier.setProgress('Committing', done, total),
  );
  const approvedStats = await Promise.all(approved.map((path) => files.stat(path)));
  const approvedChanges = approved.map((path) => paths.get(path).local);
  if (approved.length > 0 && (await guard.filterUnchangedSince(approved, sequence)).length < approved.length)
    return undefined;
  const needsScan = [...changes.values()].some(({ isCommitOnly }) => isCommitOnly);
  if (id) provenance.record(id, { origin: 'local', ...(needsScan ? { isManual: true } : { parent: base }) });
  // The content may equal HEAD while the index does not, as when a `git rm` is undone.
  const target = id ?? ((await repo.listDirtyPaths(committedPaths)).length > 0 ? base : null);
  if (target && !(await moveHead(context, target, committedPaths))) return undefined;

  if (id && context.host.isShared)
    for (const path of committedPaths) context.branchState.aheadPaths.add(path);
  for (const [index, path] of approved.entries())
    if (paths.get(path).local === approvedChanges[index])
      paths.dispatch(path, { type: 'committed', version: undefined });
  for (const path of approved) await privacy.liftRestriction(path);
  const subject = text.split('\n')[0]!;
  if (id) {
    privacy.clearNamedPaths(approved);
    const fileChanges = [...changes].map(([path, { before, after }]) => ({ path, before, after }));
    const event = {
      actor,
      text: `committed ${id.slice(0, 7)}: ${subject}`,
      paths: committedPaths,
      changes: fileChanges,
    };
    ledger.append({ kind: 'commit', ...event, commit: id, base: base ?? undefined, intent });
  }
  // The guard hears first, so that a scan always finds a new file either tracked or pending.
  const trackedDelta = guard.updateTrackedPaths([
    ...[...changes].map(([path, { after }]) => ({ path, tracked: after !== ABSENT })),
    ...approved.map((path, index) => ({ path, tracked: approvedStats[index] !== null })),
  ]);
  for (const [path, { after }] of changes) paths.dispatch(path, { type: 'committed', version: after });
  // A save whose file has gone since may have displaced a directory in the commit, or a file above it.
  for (const path of changes.keys())
    if (paths.get(path).local?.kind === 'baseline')
      paths.dispatch(path.split('/')[0]!, { type: 'changed', change: { actor, source: 'git' } });
  repoState.trackedCount += await trackedDelta;
  for (const [index, path] of approved.entries())
    await checkApprovedFile(context, actor, path, approvedChanges[index], base);
  return id ? { id, actor, subject, files: committedPaths.length } : null;
}

/** A withheld save that removes someone's change is reported once it is committed. */
async function checkApprovedFile(
  { overwrites, contents }: CommitDependencies,
  actor: string,
  path: Path,
  local: LocalChange | undefined,
  head: CommitId | null,
): Promise<void> {
  const snapshot =
    local?.kind === 'withheld' &&
    overwrites.hasRecentChanges(path) &&
    (await contents.readUnlessTooLarge(path));
  if (!snapshot) return;
  void contents.store(snapshot);
  await overwrites.checkSave(actor, { path, before: local.base, after: snapshot.version }, head);
}

/** Withdraws the pending changes that would make an ignored file tracked, or store a peer's save without its filter. */
async function withdrawUntrackable(context: CommitDependencies, candidates: readonly Path[]): Promise<void> {
  const { paths, host, repo, guard, files, applier, writer, contents, repoState, machineId } = context;
  const present = candidates.filter((path) => (paths.get(path).pending?.at(-1)?.after ?? ABSENT) !== ABSENT);
  if (present.length === 0) return;
  const isAdopted = (path: Path): boolean => {
    const entry = host.overlay.get(path);
    return (
      entry !== undefined &&
      entry.machine !== machineId &&
      entry.version === paths.get(path).pending?.at(-1)?.after
    );
  };
  await files.refreshIgnoreRules();
  for (const [index, { class: pathClass }] of (await guard.classifyPaths(present)).entries()) {
    const path = present[index]!;
    if (pathClass !== 'local') continue;
    if (isAdopted(path)) await applier.withdrawEntry(host.overlay.get(path)!, 'the file is ignored here');
    else paths.dispatch(path, { type: 'withdrawn' });
  }
  const adopted = present.filter(isAdopted);
  for (const path of adopted.length > 0 ? await repo.findMissingFilterPaths(adopted) : []) {
    if (
      !isAdopted(path) ||
      !(await applier.withdrawEntry(host.overlay.get(path)!, "this file's Git filter is not set up here"))
    )
      continue;
    const [snapshot] = await contents.loadCommitted(repoState.head, [path]);
    await writer.write([{ path, snapshot: snapshot!, isSparseExcluded: false }]);
  }
}

function chooseVerb(changes: readonly PendingChange[]): string {
  if (changes.every(({ after }) => after === ABSENT)) return 'Delete';
  return changes.every(({ before }) => before === ABSENT) ? 'Add' : 'Update';
}
