import { groupBy } from '../../core/batches.ts';
import { MAX_BATCH, MAX_FILE_BYTES } from '../../core/limits.ts';
import { isWithin, type Path } from '../../core/path.ts';
import { type BlobId, computeBlobId } from '../../core/version.ts';
import type { CommitId, CommitInfo, Filter } from '../../git/repo.ts';
import { isSecretPath } from '../../paths/names.ts';
import type { SyncContext } from '../context/sync-context.ts';
import { evaluateContent, evaluatePath } from '../model/disclosure.ts';
import { formatPath } from '../model/format.ts';
import { formatReason, type Reason } from '../model/reasons.ts';
import { isScanned } from '../state/commit-provenance.ts';
import type { Audience, ClearedCommit } from './cleared.ts';
import type { Privacy } from './privacy.ts';

const MAX_SCANNED_COMMITS = 1_000_000;
const MAX_NAMED_FINDINGS = 10;

/** A file version that a commit adds, with the result of the content rules. Without `path`, the commit's message. */
interface ScannedItem {
  readonly commit: CommitId;
  readonly path?: Path;
  readonly blob: BlobId;
  readonly isNew: boolean;
  readonly reason: Reason | undefined;
}

type Finding = ScannedItem & { readonly reason: Reason };

/** Scans the commits that Hive did not build, before they go to the team or to a remote. */
export class CommitScanner {
  /** Each commit is read once: in a busy team, the head would move during every scan of a long history. */
  private scanned = new Map<CommitId, readonly ScannedItem[]>();
  /** The file versions that `hive commit PATH` approved. A later secret in the same file is not. */
  private readonly approved = new Set<string>();
  private readonly lastResults = new Map<
    Audience,
    { readonly head: CommitId; readonly findings: readonly Finding[]; isStale?: boolean }
  >();

  constructor(
    private readonly context: SyncContext,
    private readonly privacy: Privacy,
  ) {}

  /** The paths that only held-back commits track. */
  get unsharedPaths(): Path[] {
    return (
      this.lastResults.get('team')?.findings.flatMap(({ path, isNew }) => (isNew && path ? [path] : [])) ?? []
    );
  }

  /** Restrictions, filters or remotes may have changed. Findings in HEAD stay, so that the user can approve them. */
  invalidate(): void {
    const { provenance, repoState } = this.context;
    for (const [audience, result] of this.lastResults) {
      if (provenance.isAutoCommitChain(result.head, repoState.head)) result.isStale = true;
      else this.lastResults.delete(audience);
    }
  }

  /** Scans HEAD for the team, and updates `Privacy.flaggedPaths`. Returns why it is held back, if it is. */
  async clearHead(): Promise<ClearedCommit | { readonly message: string } | null> {
    const { head } = this.context.repoState;
    const findings = head === null ? [] : await this.findWithCache(head, 'team');
    this.privacy.flaggedPaths = new Set(findings.flatMap(({ path }) => path ?? []));
    return findings.length > 0 ? { message: formatFindings(findings) } : (head as ClearedCommit | null);
  }

  async clearForPush(head: CommitId): Promise<ClearedCommit<'remote'> | { readonly message: string }> {
    const findings = await this.findWithCache(head, 'remote');
    return findings.length > 0 ? { message: formatFindings(findings) } : (head as ClearedCommit<'remote'>);
  }

  /** Clears a commit that a peer asks for. Only a branch's history is served, so that no id gives access to a stash. */
  async clearRequested(commit: CommitId): Promise<ClearedCommit | undefined> {
    const { repo, repoState, tables } = this.context;
    const synced = repoState.branch === null ? undefined : tables.lastSyncedHeads.get(repoState.branch);
    const isOnBranch =
      synced !== undefined && (await repo.hasCommit(commit)) && (await repo.isAncestor(commit, synced));
    return isOnBranch && (await this.findFindings(commit, 'team')).length === 0
      ? (commit as ClearedCommit)
      : undefined;
  }

  /** The team has `head`, so its history needs no further scan. */
  markShared(branch: string, head: CommitId): void {
    const { tables, repoState } = this.context;
    if (tables.clearedHeads.get(branch) !== head) tables.clearedHeads.set(branch, head);
    // A scan in progress keeps the old map.
    if (head === repoState.head && this.scanned.size > 0) this.scanned = new Map();
  }

  /** Returns those of `named` that a commit waits for: a flagged file, or the restricted directory above one. */
  filterFlagged(named: readonly Path[]): Path[] {
    return named.filter((name) => this.listFindingsAt(name).length > 0);
  }

  approve(named: readonly Path[]): void {
    for (const finding of named.flatMap((name) => this.listFindingsAt(name)))
      this.approved.add(getApprovalKey(finding));
  }

  private listFindingsAt(name: Path): Finding[] {
    const { restriction } = this.context.paths.get(name);
    const findings = [...this.lastResults.values()].flatMap((result) => result.findings);
    return findings.filter(
      ({ path, reason }) => path === name || (reason === restriction && isWithin(path!, name)),
    );
  }

  private async findWithCache(head: CommitId, audience: Audience): Promise<readonly Finding[]> {
    const last = this.lastResults.get(audience);
    const isReusable = last && !last.isStale && this.context.provenance.isAutoCommitChain(last.head, head);
    const findings = isReusable ? last.findings : await this.findFindings(head, audience);
    this.lastResults.set(audience, { head, findings });
    return findings;
  }

  private async findFindings(head: CommitId, audience: Audience): Promise<Finding[]> {
    const { repo, provenance, tables, repoState } = this.context;
    const clearedHeads = audience === 'team' ? [...new Set(tables.clearedHeads.values())] : [];
    if (clearedHeads.some((cleared) => provenance.isAutoCommitChain(cleared, head))) return [];
    // What a remote has is published already.
    const commits = await repo.listUnpushedCommits(head, MAX_SCANNED_COMMITS, clearedHeads);
    const provenances = await provenance.load(commits);
    const teamCommits = new Set(
      commits.filter((_, index) => isScanned(provenances[index])).map(({ id }) => id),
    );
    // A push is this user's act, so a peer's approval of its own commit does not cover it.
    const unscanned = commits.filter(
      ({ id }, index) =>
        !teamCommits.has(id) || (audience === 'remote' && provenances[index]!.origin === 'remote'),
    );
    const items = (await this.scanContent(unscanned)).filter(
      (item) => !this.approved.has(getApprovalKey(item)),
    );
    if (items.length === 0) return [];
    const filters = await repo.getRedactingFilters([...new Set(items.flatMap(({ path }) => path ?? []))]);
    const findings = items.flatMap((item) => {
      const reason = this.evaluateItem(item, teamCommits.has(item.commit) ? null : filters);
      return reason ? [{ ...item, reason }] : [];
    });
    const teamHead =
      audience === 'team' ? (tables.clearedHeads.get(repoState.branch ?? '') ?? clearedHeads[0]) : undefined;
    return teamHead && findings.length > 0 && (await repo.hasCommit(teamHead))
      ? this.dropShared(findings, teamHead)
      : findings;
  }

  /** `filters` is null for a peer's commit, to which this machine's restrictions and filters do not apply. */
  private evaluateItem(
    { path, blob, isNew, reason }: ScannedItem,
    filters: ReadonlyMap<Path, Filter> | null,
  ): Reason | undefined {
    const { privacy } = this;
    if (path === undefined) return reason;
    const restriction = filters
      ? (privacy.getRestriction(path, !isNew) ?? privacy.fingerprints.findCopy(path, blob))
      : undefined;
    const pathClass = isSecretPath(path) ? 'secret' : 'shared';
    return (
      evaluatePath({
        path,
        pathClass,
        isKnown: !isNew,
        restriction,
        filter: filters?.get(path),
        isSkipWorktree: false,
      }) ?? reason
    );
  }

  /** An amend or a rebase repeats content that the team has. */
  private async dropShared(findings: readonly Finding[], teamHead: CommitId): Promise<Finding[]> {
    const remaining: Finding[] = [];
    for (const [commit, group] of groupBy(findings, (finding) => finding.commit)) {
      const differing = new Set(await this.context.repo.diff(teamHead, commit));
      for (const finding of group)
        if (finding.path === undefined || differing.has(finding.path)) remaining.push(finding);
    }
    return remaining;
  }

  private async scanContent(commits: readonly CommitInfo[]): Promise<ScannedItem[]> {
    const { repo, notifier } = this.context;
    const { scanned, privacy } = this;
    const unread = commits.filter(({ id }) => !scanned.has(id));
    const found = new Map(unread.map(({ id }) => [id, new Array<ScannedItem>()]));
    const messages = unread.length > 0 ? await repo.readCommitMessages([...found.keys()]) : [];
    for (const [index, { id: commit }] of unread.entries()) {
      const reason = await evaluateContent(privacy, '', Buffer.from(messages[index]!), () =>
        Promise.resolve(null),
      );
      if (reason) found.get(commit)!.push({ commit, blob: '', isNew: false, reason });
    }
    const total = unread.reduce((sum, { paths }) => sum + paths.length, 0);
    let done = 0;
    try {
      for await (const { commit, path, bytes, previous } of unread.length > 0
        ? repo.readAddedFiles(unread)
        : []) {
        const reference = previous && previous.length <= MAX_FILE_BYTES ? previous : null;
        const reason = await evaluateContent(privacy, path, bytes, () => Promise.resolve(reference));
        found
          .get(commit)!
          .push({ commit, path, blob: computeBlobId(bytes), isNew: previous === null, reason });
        if (++done % MAX_BATCH === 0) notifier.setProgress('Scanning commits', Math.min(done, total), total);
      }
    } finally {
      if (done >= MAX_BATCH) notifier.clearProgress();
    }
    for (const [id, items] of found) scanned.set(id, items);
    return commits.flatMap(({ id }) => scanned.get(id)!);
  }
}

/** Path and content, which stay the same when a commit is rebuilt. */
function getApprovalKey({ blob, path }: ScannedItem): string {
  return `${blob} ${path}`;
}

function formatFindings(findings: readonly Finding[]): string {
  const { commit, path, reason } = findings[0]!;
  const start = `Commit ${commit.slice(0, 7)} stays on this machine`;
  if (path === undefined) return `${start}: its message ${formatReason(reason)}. Reword it.`;
  const others = [...new Set(findings.flatMap((finding) => finding.path ?? []))].slice(1);
  const more = others.length > MAX_NAMED_FINDINGS ? ` and ${others.length - MAX_NAMED_FINDINGS} more` : '';
  const rest =
    others.length > 0
      ? ` Also held back: ${others.slice(0, MAX_NAMED_FINDINGS).map(formatPath).join(', ')}${more}.`
      : '';
  const remedy = `Take it out of that commit (\`git reset --soft ${commit.slice(0, 7)}~\`), or run \`hive commit ${formatPath(path)}\` to share it.`;
  return `${start}: ${formatPath(path)} ${formatReason(reason)}. ${remedy}${rest}`;
}
