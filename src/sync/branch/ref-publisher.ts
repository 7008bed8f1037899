import type { Path } from '../../core/path.ts';
import { ABSENT } from '../../core/version.ts';
import type { CommitId } from '../../git/repo.ts';
import { isSafePath } from '../../protocol/safe-path.ts';
import type { PublishBlocker } from '../context/branch-state.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { HostMessageOf } from '../host-connection/connection-types.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { LockClient } from '../locks/lock-client.ts';
import { formatPath } from '../model/format.ts';
import type { ClearedCommit } from '../privacy/cleared.ts';
import type { CommitScanner } from '../privacy/commit-scanner.ts';
import type { Egress, RefUpdate } from '../privacy/egress.ts';
import type { CommitLease } from './commit-lease.ts';

const RETRY_MS = 250;
const REJECTED_RETRY_MS = 30_000;
const TOO_LARGE_MESSAGE =
  'The new commits are over 512 MiB. Push them upstream, and let each machine pull them.';

interface Dependencies extends SyncContext {
  readonly commitScanner: CommitScanner;
  readonly egress: Egress;
  readonly ledger: Ledger;
  readonly locks: LockClient;
  readonly lease: CommitLease;
}

/** Moves the host's head to this machine's, and removes the overlay entries that are no longer needed. */
export class RefPublisher {
  private inFlight: { readonly id: number; readonly movesHead: boolean } | undefined;
  private retryAt = 0;
  private lastRange: { readonly key: string; readonly paths: Path[]; isTooLarge: boolean } | undefined;

  constructor(private readonly context: Dependencies) {}

  get isInFlight(): boolean {
    return this.inFlight !== undefined;
  }

  handleDisconnect(): void {
    [this.inFlight, this.retryAt, this.context.branchState.blocker] = [undefined, 0, undefined];
    this.context.lease.release();
  }

  handleReply(reply: HostMessageOf<'ref-accepted' | 'ref-rejected'>): void {
    const { problems, clock, branchState, lease } = this.context;
    if (reply.id !== this.inFlight?.id) return;
    if (this.inFlight.movesHead) lease.release();
    this.inFlight = undefined;
    if (reply.type === 'ref-accepted') return void problems.delete('publish');
    if (reply.reason !== 'moved')
      this.retryAt = clock.now() + (reply.reason === 'invalid' ? REJECTED_RETRY_MS : RETRY_MS);
    if (reply.reason !== 'invalid') return;
    branchState.blocker = {
      cause: 'rejected',
      message: `The host refused this machine's commits: ${reply.detail}`,
    };
    problems.set('publish', branchState.blocker.message);
  }

  async runCycle(): Promise<void> {
    const { branchState, host, repoState, commitScanner, clock, mainQueue } = this.context;
    const { status } = branchState;
    if (this.inFlight || status.kind !== 'reconciled' || !branchState.canExchangeSaves) return;
    if (this.retryAt > clock.now()) return mainQueue.scheduleAfter(this.retryAt - clock.now());
    const [from, head] = [status.hostHead, repoState.head];
    const to = host.isShared ? await commitScanner.clearHead() : { unshared: head };
    if (typeof to === 'object' && to !== null && 'message' in to)
      branchState.blocker = { cause: 'privacy', message: to.message };
    else if (from === head) branchState.blocker = undefined;
    else if (typeof to === 'string' && from !== null) return this.publishCommits(from, to);
    else if (branchState.isUpToDate && to !== null) {
      // A first head, or one for a host in this process, needs neither a pack nor the lease.
      branchState.blocker = undefined;
      return this.send(to, { from, replace: from !== null, paths: [], syncedPaths: [] });
    }
    if (from === head && branchState.isUpToDate) this.removeRetiredEntries();
  }

  removeRetiredEntries(): void {
    const { host } = this.context;
    if (host.isOnBranch && this.listRetiredEntries().length > 0)
      this.send('unchanged', { from: host.head, replace: false, paths: [], syncedPaths: [] });
  }

  private async publishCommits(from: CommitId, to: ClearedCommit): Promise<void> {
    const { branchState, repo, repoState, egress, lease, ledger, tables, clock, mainQueue } = this.context;
    if (this.lastRange?.key !== `${from} ${to}`)
      this.lastRange = { key: `${from} ${to}`, paths: await repo.diff(from, to), isTooLarge: false };
    const range = this.lastRange;
    const { paths } = range;
    if (!branchState.canExchangeSaves) return;
    branchState.aheadPaths = new Set(paths);
    const listUnsynced = (): Path[] => paths.filter((path) => !this.isSynced(path));
    branchState.blocker = range.isTooLarge
      ? { cause: 'rejected', message: TOO_LARGE_MESSAGE }
      : this.findBlocker(listUnsynced());
    if (branchState.blocker?.cause === 'rejected') return;
    if (branchState.blocker && lease.isHeld) lease.release();
    // An entry that this disk cannot take in yet is no reason to make other machines wait.
    if (branchState.blocker && !listUnsynced().some((path) => this.context.locks.isHeldElsewhere(path)))
      return mainQueue.scheduleAfter(RETRY_MS);
    if (!lease.request(egress.clearCommitPaths(to, listUnsynced())) || !branchState.isUpToDate) return;

    const replace =
      !this.context.provenance.isAutoCommitChain(from, to) && !(await repo.isAncestor(from, to));
    const pack = await egress.createPack(to, from);
    if (pack === null) [range.isTooLarge, this.retryAt] = [true, clock.now()];
    // Other machines learn from the ledger whose filtered saves these commits hold.
    if (tables.filteredPaths.size > 0) await ledger.send();
    await repoState.verify();
    if (!pack || !branchState.isUpToDate || this.findBlocker(listUnsynced()))
      return mainQueue.scheduleAfter(RETRY_MS);
    this.send(to, { from, replace, paths, syncedPaths: paths.filter((path) => this.isSynced(path)) }, pack);
  }

  /** Returns true if the overlay entry at `path` already contains what HEAD has, so that the commit changes nothing for others. */
  private isSynced(path: Path): boolean {
    const { synced, local } = this.context.paths.get(path);
    const isOnDisk = synced?.status === 'applied' && !local && !this.context.paths.isUnchecked(path);
    return this.context.host.overlay.has(path) && (synced?.status === 'committed' || isOnDisk);
  }

  private findBlocker(unsynced: readonly Path[]): PublishBlocker | undefined {
    const { locks, branchState, host, names } = this.context;
    const unsafe = unsynced.find((path) => !isSafePath(path));
    if (unsafe !== undefined)
      return {
        cause: 'rejected',
        message: `A commit holds ${formatPath(unsafe)}, which no other machine may be sent. Remove it.`,
      };
    const path =
      unsynced.find(
        (candidate) =>
          locks.isHeldElsewhere(candidate) ||
          (host.overlay.has(candidate) && !branchState.isCurrent(candidate)),
      ) ??
      branchState
        .listOutdatedOverlaps(new Set(unsynced))
        .find((other) => (host.overlay.get(other)?.version ?? ABSENT) !== ABSENT);
    if (path === undefined) return undefined;
    const holder = locks.findHolder(path);
    return {
      cause: 'held',
      message: `A commit here changes ${formatPath(path)}, and waits for ${holder ? names.format(holder) : 'another machine'} to finish with it.`,
    };
  }

  private listRetiredEntries(): { path: Path; seq: number }[] {
    const { host, paths } = this.context;
    return paths.list('synced', 'committed', 'superseded', 'withdrawn').flatMap((path) => {
      const entry = host.overlay.get(path);
      return entry?.version === paths.get(path).synced!.version ? [{ path, seq: entry.seq }] : [];
    });
  }

  private send(
    to: Parameters<Egress['sendRefUpdate']>[1],
    update: Omit<RefUpdate, 'baseSequence' | 'committedEntries'>,
    pack?: Uint8Array,
  ): void {
    const { egress, host } = this.context;
    this.inFlight = { id: egress.createRequestId(), movesHead: to !== 'unchanged' };
    egress.sendRefUpdate(
      this.inFlight.id,
      to,
      { ...update, baseSequence: host.seq, committedEntries: this.listRetiredEntries() },
      pack,
    );
  }
}
