import type { CommitId } from '../../git/repo.ts';
import type { JoinRequest } from '../host-connection/connection-types.ts';
import { shiftClaim } from '../host-connection/host-replica.ts';
import type { ClaimManager } from '../locks/claim-manager.ts';
import type { LockClient } from '../locks/lock-client.ts';
import type { Egress } from '../privacy/egress.ts';
import { getMetadata } from '../state/sync-tables.ts';
import { buildMachineReport, listUncommittedActors, type StatusDependencies } from './sync-status.ts';

/** A report waits this long, so that it does not compete with the save that it describes. */
const REPORT_DELAY_MS = 200;
const MAX_ROOT_COMMITS = 1000;
/** The guard's change history is pruned after this many events. */
const PRUNE_INTERVAL_EVENTS = 1000;

interface Dependencies extends StatusDependencies {
  readonly egress: Egress;
  readonly locks: LockClient;
  readonly claims: ClaimManager;
}

/** Tells the host and the guard about this machine's state. */
export class StatusReporter {
  /** The guard's event sequence when a user's Git command last exited. */
  lastGitExitSequence = 0;
  private rootCommits: CommitId[] = [];
  private sent = { report: '', branches: '', uncommitted: '[]' };
  private prunedSequence = 0;
  private dueAt: number | undefined;

  constructor(private readonly context: Dependencies) {}

  /** Required before connecting to a host that others share, which refuses unrelated history. */
  async loadRootCommits(): Promise<void> {
    const { repo } = this.context;
    const { head } = await repo.getHeadState();
    this.rootCommits = head ? (await repo.listRootCommits(head)).slice(-MAX_ROOT_COMMITS) : [];
  }

  reportToHost(): void {
    const { host, tables, clock, sendQueue, egress } = this.context;
    if (!host.isShared || !host.connection.isOnline) return;
    const branches = [...tables.lastSyncedHeads.keys()];
    const haveBranchesChanged = branches.join(' ') !== this.sent.branches;
    this.dueAt ??= clock.now() + REPORT_DELAY_MS;
    if (clock.now() < this.dueAt && !haveBranchesChanged)
      return sendQueue.scheduleAfter(this.dueAt - clock.now());
    this.dueAt = undefined;
    const report = buildMachineReport(this.context);
    if (JSON.stringify(report) === this.sent.report && !haveBranchesChanged) return;
    this.sent = { ...this.sent, report: JSON.stringify(report), branches: branches.join(' ') };
    egress.sendReport(report, haveBranchesChanged ? branches : undefined);
  }

  /** Tells the guard who has uncommitted work, before the locks that showed it are released. */
  reportToGuard(eventSequence: number): void {
    const { guard } = this.context;
    const changes = listUncommittedActors(this.context);
    // After a Git command, the guard waits to be told again.
    const uncommitted = JSON.stringify([changes, Math.min(eventSequence, this.lastGitExitSequence)]);
    if (uncommitted !== this.sent.uncommitted) void guard.setUncommittedChanges(changes, eventSequence);
    this.sent.uncommitted = uncommitted;
    if (eventSequence - this.prunedSequence > PRUNE_INTERVAL_EVENTS)
      void guard.pruneChangeHistory((this.prunedSequence = eventSequence));
  }

  buildJoinRequest(): JoinRequest {
    const { repoState, tables, locks, claims, host, machineId } = this.context;
    const { epoch, ledgerPosition } = getMetadata(tables);
    const branch = repoState.pause === null ? repoState.branch : null;
    const ownClaims = claims.list().filter(({ machine }) => machine === machineId);
    this.sent = { ...this.sent, report: '', branches: '' };
    return {
      type: 'join',
      machine: machineId,
      branch,
      isNewToBranch: branch !== null && !tables.lastSyncedHeads.has(branch),
      roots: this.rootCommits,
      report: buildMachineReport(this.context),
      locks: branch === null ? [] : locks.listAnnounced(),
      claims: branch === null ? [] : ownClaims.map((claim) => shiftClaim(claim, -host.clockOffsetMs)),
      ledger: epoch === null ? null : { epoch, position: ledgerPosition },
    };
  }
}
