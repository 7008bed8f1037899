import type { LedgerLog } from '../../store/ledger-log.ts';
import { BranchSync } from '../branch/branch-sync.ts';
import { CommitLease } from '../branch/commit-lease.ts';
import { GitChangeHandler } from '../branch/git-change-handler.ts';
import { PackExchange } from '../branch/pack-exchange.ts';
import { RefPublisher } from '../branch/ref-publisher.ts';
import { RewriteTracker } from '../branch/rewrite-tracker.ts';
import { AutoCommitter } from '../commit/auto-committer.ts';
import { ConflictStore } from '../conflicts/conflict-store.ts';
import { OverwriteDetector } from '../conflicts/overwrite-detector.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { ConnectionListener, HostMessageOf } from '../host-connection/connection-types.ts';
import { BlobFetcher } from '../ledger/blob-fetcher.ts';
import { Ledger } from '../ledger/ledger.ts';
import { Purger } from '../ledger/purger.ts';
import { BaselineTracker } from '../local/baseline-tracker.ts';
import { ChangeReader } from '../local/change-reader.ts';
import { SaveSender } from '../local/save-sender.ts';
import { ScanQueue } from '../local/scan-queue.ts';
import { ActorRegistry } from '../locks/actor-registry.ts';
import { ClaimManager } from '../locks/claim-manager.ts';
import { DebounceWindows } from '../locks/debounce-windows.ts';
import { LockClient } from '../locks/lock-client.ts';
import { RefusalLog } from '../locks/refusal-log.ts';
import type { SyncPorts } from '../ports.ts';
import { CommitScanner } from '../privacy/commit-scanner.ts';
import { Egress } from '../privacy/egress.ts';
import { Privacy } from '../privacy/privacy.ts';
import { OverlayApplier } from '../remote/overlay-applier.ts';
import { WorktreeWriter } from '../remote/worktree-writer.ts';
import { StatusReporter } from '../status/status-reporter.ts';
import { UpstreamSync } from '../upstream/upstream-sync.ts';

/** The engine's modules, each built from those before it. Commands and views take a subset. */
export interface SyncServices extends SyncContext {
  readonly privacy: Privacy;
  readonly commitScanner: CommitScanner;
  readonly egress: Egress;
  readonly ledger: Ledger;
  readonly blobFetcher: BlobFetcher;
  readonly purger: Purger;
  readonly claims: ClaimManager;
  readonly locks: LockClient;
  readonly windows: DebounceWindows;
  readonly actors: ActorRegistry;
  readonly refusals: RefusalLog;
  readonly conflicts: ConflictStore;
  readonly overwrites: OverwriteDetector;
  readonly baselines: BaselineTracker;
  readonly reader: ChangeReader;
  readonly sender: SaveSender;
  readonly scanQueue: ScanQueue;
  readonly writer: WorktreeWriter;
  readonly applier: OverlayApplier;
  readonly lease: CommitLease;
  readonly packs: PackExchange;
  readonly publisher: RefPublisher;
  readonly rewrites: RewriteTracker;
  readonly branchSync: BranchSync;
  readonly gitChanges: GitChangeHandler;
  readonly committer: AutoCommitter;
  readonly upstream: UpstreamSync;
  readonly reporter: StatusReporter;
  /** Receive leases' output and requests from other machines. */
  readonly signalListeners: ((signal: HostMessageOf<'signal'>) => void)[];
}

export function createServices(
  context: SyncContext,
  ports: SyncPorts,
  log: LedgerLog,
  listener: ConnectionListener,
): SyncServices {
  const privacy = new Privacy(context, ports.scanner);
  const egress = new Egress(context, privacy, ports.repo, () => reporter.buildJoinRequest(), listener);
  const ledger = new Ledger({ ...context, egress }, log);
  const base = { ...context, privacy, egress, ledger, commitScanner: new CommitScanner(context, privacy) };
  const claims = new ClaimManager(base);
  const locks = new LockClient({ ...base, claims });
  const windows = new DebounceWindows({ ...base, locks });
  const locking = {
    ...base,
    claims,
    locks,
    windows,
    actors: new ActorRegistry({ ...base, claims, windows }),
    refusals: new RefusalLog({ ...base, claims }),
    blobFetcher: new BlobFetcher(base),
    purger: new Purger(base),
    conflicts: new ConflictStore(base),
    overwrites: new OverwriteDetector(base),
  };
  const [baselines, sender, writer] = [
    new BaselineTracker(locking),
    new SaveSender(locking),
    new WorktreeWriter(locking),
  ];
  const exchange = {
    ...locking,
    baselines,
    sender,
    writer,
    reader: new ChangeReader(locking),
    scanQueue: new ScanQueue({ ...locking, baselines, sender }),
    applier: new OverlayApplier({ ...locking, writer }),
    lease: new CommitLease(locking),
    packs: new PackExchange(locking),
    rewrites: new RewriteTracker(locking),
  };
  const publishing = {
    ...exchange,
    publisher: new RefPublisher(exchange),
    upstream: new UpstreamSync(exchange),
  };
  const reporter: StatusReporter = new StatusReporter(publishing);
  return {
    ...publishing,
    reporter,
    signalListeners: [],
    branchSync: new BranchSync(publishing),
    gitChanges: new GitChangeHandler(publishing),
    committer: new AutoCommitter(publishing),
  };
}
