import { getErrorMessage } from '../../core/errors.ts';
import type { GitStatus } from '../../git/status.ts';
import type { GuardEvent } from '../../guard/events.ts';
import { BlobStore } from '../../store/blobs.ts';
import { LedgerLog } from '../../store/ledger-log.ts';
import { BranchState } from '../context/branch-state.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { Connect } from '../host-connection/connection-types.ts';
import { HostReplica } from '../host-connection/host-replica.ts';
import { recoverState } from '../local/recover-state.ts';
import type { SyncPorts } from '../ports.ts';
import { RepoState } from '../repo-state/repo-state.ts';
import { ChangeNotifier } from '../runtime/change-notifier.ts';
import { SerialQueue } from '../runtime/serial-queue.ts';
import { ActorNames } from '../state/actor-names.ts';
import { CommitProvenance } from '../state/commit-provenance.ts';
import { ContentStore } from '../state/content-store.ts';
import { PathTable } from '../state/path-table.ts';
import { getMetadata, openSyncTables, updateMetadata } from '../state/sync-tables.ts';
import { TableStore } from '../state/table-store.ts';
import { routeDisconnect, routeGuardEvent, routeHostMessage, routePathChange } from './route-events.ts';
import { createServices, type SyncServices } from './services.ts';

const STORE_RETRY_MS = 10_000;

/** Sends, receives and commits the saves of one mounted repo. */
export class SyncEngine {
  /** Until then, a file that was dirty before the mount would be taken for a new save. */
  private isRecovered = false;

  private constructor(readonly services: SyncServices) {}

  static async open(ports: SyncPorts): Promise<SyncEngine> {
    const { clock, store, settings, scanner: _, ...sharedPorts } = ports;
    const problems = new Map<string, string>();
    const onStoreError = (error: unknown): void => {
      problems.set(
        'store',
        `Hive cannot write its records: ${getErrorMessage(error)}. Your files are intact. Free some disk space.`,
      );
      clock.after(
        STORE_RETRY_MS,
        () =>
          void tableStore.flush().then(
            () => problems.delete('store'),
            () => undefined,
          ),
      );
    };
    const tableStore = new TableStore(store, clock, onStoreError);
    const [tables, paths, log] = await Promise.all([
      openSyncTables(tableStore),
      PathTable.open(tableStore),
      LedgerLog.open(store, clock),
    ]);
    if (!tables.metadata.has(''))
      tables.metadata.set('', {
        machineId: ports.createId(),
        wasCleanShutdown: true,
        branch: null,
        epoch: null,
        isShared: false,
        ledgerPosition: 0,
      });
    const { machineId } = getMetadata(tables);
    tables.machineNames.set(machineId, settings.name);

    const notifier = new ChangeNotifier(clock);
    const mainQueue = new SerialQueue(
      clock,
      () => engine.runMainCycle(),
      (error) => engine.reportCycleError(error),
    );
    const sendQueue = new SerialQueue(
      clock,
      () => engine.runSendCycle(),
      (error) => engine.reportCycleError(error),
    );
    const runtime = { ...sharedPorts, clock, settings, problems, mainQueue, guardEvents: { sequence: 0 } };
    const [host, repoState] = [
      new HostReplica(machineId, clock, tables.machineNames),
      new RepoState(runtime),
    ];
    const context: SyncContext = {
      ...runtime,
      ...{ machineId, paths, tables, tableStore, host, repoState, notifier, sendQueue, onStoreError },
      contents: new ContentStore(new BlobStore(store, clock), ports, tables.purgedBlobs, onStoreError),
      provenance: new CommitProvenance(tableStore, clock),
      names: new ActorNames(machineId, tables.machineNames),
      branchState: new BranchState(host, repoState, paths),
    };
    const services = createServices(context, ports, log, {
      onMessage(message) {
        routeHostMessage(services, message);

        mainQueue.wake();
      },
      onDisconnect() {
        routeDisconnect(services);
        mainQueue.wake();
      },
    });
    const engine: SyncEngine = new SyncEngine(services);
    paths.onChange((...change) => routePathChange(services, ...change));
    context.contents.prepareFilters = (filteredPaths) => services.blobFetcher.feedFilters(filteredPaths);
    await Promise.all([services.ledger.loadRecent(), services.overwrites.loadRecentSaves()]);
    return engine;
  }

  /** `status` and `trackedCount` are what Git found before the mount began to serve. */
  async start(connect: Connect, status: GitStatus, trackedCount: number): Promise<void> {
    const { services } = this;
    const { repoState, mainQueue, tables, tableStore, guard, gitChanges, egress, upstream, purger, windows } =
      services;
    repoState.trackedCount = trackedCount;

    await mainQueue.run(async () => {
      await recoverState(services, status, !getMetadata(tables).wasCleanShutdown);
      this.isRecovered = true;
      updateMetadata(tables, { wasCleanShutdown: false });
      await tableStore.flush();
      await guard.startServing();
      await gitChanges.runCycle();
    });
    purger.resume();
    windows.openAll();
    egress.connect(connect);
    upstream.queue.wake();
  }

  async stop(isClean: boolean): Promise<void> {
    const { mainQueue, sendQueue, upstream, egress, tables, tableStore, ledger } = this.services;
    await Promise.all([mainQueue.stop(), sendQueue.stop()]);
    void upstream.queue.stop();
    egress.stop();
    if (isClean) updateMetadata(tables, { wasCleanShutdown: true });
    await Promise.all([tableStore.flush(), ledger.log.flush()]);
  }

  handleGuardEvents(events: readonly GuardEvent[]): void {
    for (const event of events) routeGuardEvent(this.services, event);
    this.services.sendQueue.wake();
    // A moment later, so that a save is sent first.
    this.services.mainQueue.scheduleAfter(0);
  }

  private reportCycleError(error: unknown): void {
    const { problems, onError, notifier } = this.services;
    problems.set('cycle', `Hive keeps trying after a failure: ${getErrorMessage(error)}`);
    onError(error);
    notifier.notify();
  }

  private async runMainCycle(): Promise<void> {
    if (!this.isRecovered) return;
    const { gitChanges, reader, baselines, branchSync, locks, claims, guardEvents, problems } = this.services;
    const { sequence } = guardEvents;
    try {
      await gitChanges.runCycle();
      await reader.runCycle();
      await baselines.expire();
      // Saves and the locks that wait for them come before commits, which take longer.
      await this.applyOverlay();
      await branchSync.runCycle();
      await this.applyOverlay();
      await gitChanges.pruneDeletedBranches();
      problems.delete('cycle');
    } finally {
      locks.runCycle();
      claims.decideOffline(() => locks.listOwn());
      await this.commitAndRelease(sequence);
    }
  }

  private async applyOverlay(): Promise<void> {
    const { applier, locks, sender } = this.services;
    if (!(await applier.runCycle())) return;
    locks.runCycle();
    sender.retryDeferred();
  }

  /** Locks are released whatever fails before that. */
  private async commitAndRelease(eventSequence: number): Promise<void> {
    const { committer, publisher, lease, reporter, windows, upstream, sendQueue, notifier } = this.services;
    try {
      await committer.runCycle();
      await publisher.runCycle();
    } finally {
      lease.endCycle(publisher.isInFlight);
      reporter.reportToGuard(eventSequence);
      windows.releaseLocks();
      upstream.scheduleIfGitChanged();
      sendQueue.wake();
      notifier.notify();
    }
  }

  private async runSendCycle(): Promise<void> {
    const { locks, scanQueue, sender, baselines, ledger, purger, reporter, notifier } = this.services;
    locks.sendUpdates();
    await scanQueue.runCycle();
    await sender.runCycle();
    await baselines.logReplacements();
    locks.sendUpdates();
    await ledger.sendIfDue();
    purger.sendDeferredPurges();
    reporter.reportToHost();
    notifier.notify();
  }
}
