import { getErrorMessage } from '../../core/errors.ts';
import type { CommitId } from '../../git/repo.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { HostMessageOf } from '../host-connection/connection-types.ts';
import type { CommitScanner } from '../privacy/commit-scanner.ts';
import type { Egress } from '../privacy/egress.ts';

const MAX_HAVES = 200;
const UNAVAILABLE_RETRY_MS = 2000;
const FETCH_TIMEOUT_MS = 120_000;
/** Later packs may be needed for a head that has not been followed yet. */
const MAX_QUEUED_PACKS = 64;

/** Gets the commits behind the host's head, and serves them to the machines that ask. */
export class PackExchange {
  /** No connected machine could supply the host's head. */
  isUnavailable = false;
  private received: Uint8Array[] = [];
  private nextFetchAt = 0;

  constructor(
    private readonly context: SyncContext & {
      readonly egress: Egress;
      readonly commitScanner: CommitScanner;
    },
  ) {}

  handleDisconnect(): void {
    [this.isUnavailable, this.nextFetchAt] = [false, 0];
  }

  addPack(pack: Uint8Array): void {
    if (this.received.length < MAX_QUEUED_PACKS) this.received.push(pack);
  }

  handlePacks(packs: readonly Uint8Array[]): void {
    this.received = [...packs, ...this.received];
    this.isUnavailable = packs.length === 0;
    this.nextFetchAt = this.context.clock.now() + (this.isUnavailable ? UNAVAILABLE_RETRY_MS : 0);
  }

  async serve({ want, haves }: HostMessageOf<'fetch'>): Promise<void> {
    const { egress, commitScanner } = this.context;
    try {
      await egress.sendPacks(want, haves, await commitScanner.clearRequested(want));
    } catch (error) {
      // The host asks another machine only after a reply.
      await egress.sendPacks(want, haves, undefined);
      throw error;
    }
  }

  /** Returns true if the repo has `commit`. Otherwise it is requested. */
  async obtain(commit: CommitId): Promise<boolean> {
    const { repo, egress, clock, mainQueue, problems } = this.context;
    for (const pack of this.received.splice(0)) {
      // A pack that builds on a missing one is requested again below.
      await repo.unpack(pack).catch((error: unknown) => {
        problems.set('pack', `Commits from another machine were not stored: ${getErrorMessage(error)}`);
        this.nextFetchAt = Math.max(this.nextFetchAt, clock.now() + UNAVAILABLE_RETRY_MS / 10);
      });
    }
    if (await repo.hasCommit(commit)) {
      problems.delete('pack');
      this.isUnavailable = false;
      return true;
    }
    if (clock.now() >= this.nextFetchAt) {
      egress.send({ type: 'fetch', want: commit, haves: await this.listHaves() });
      this.nextFetchAt = clock.now() + FETCH_TIMEOUT_MS;
    }
    mainQueue.scheduleAfter(Math.min(this.nextFetchAt - clock.now(), UNAVAILABLE_RETRY_MS));
    return false;
  }

  /** Returns the commits from which a pack may start. */
  async listHaves(): Promise<CommitId[]> {
    const { repo, repoState, tables } = this.context;
    const recent = repoState.head
      ? (await repo.listCommits(null, repoState.head, MAX_HAVES)).map(({ id }) => id).reverse()
      : [];
    const lastSynced = tables.lastSyncedHeads.get(repoState.branch!);
    return lastSynced && (await repo.hasCommit(lastSynced)) ? [lastSynced, ...recent] : recent;
  }
}
