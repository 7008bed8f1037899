import type { Repo } from '../../git/repo.ts';
import type { HostReplica } from '../host-connection/host-replica.ts';
import type { RepoExport, SyncPorts } from '../ports.ts';
import type { RepoState } from '../repo-state/repo-state.ts';
import type { ChangeNotifier } from '../runtime/change-notifier.ts';
import type { SerialQueue } from '../runtime/serial-queue.ts';
import type { ActorNames } from '../state/actor-names.ts';
import type { CommitProvenance } from '../state/commit-provenance.ts';
import type { ContentStore } from '../state/content-store.ts';
import type { PathTable } from '../state/path-table.ts';
import type { SyncTables } from '../state/sync-tables.ts';
import type { TableStore } from '../state/table-store.ts';
import type { BranchState } from './branch-state.ts';

/** The ports and the state that every module may use. A module names any other dependency itself. */
export interface SyncContext extends Omit<SyncPorts, 'repo' | 'store' | 'scanner'> {
  readonly machineId: string;
  readonly repo: Omit<Repo, keyof RepoExport>;
  readonly paths: PathTable;
  readonly tables: SyncTables;
  readonly tableStore: TableStore;
  readonly contents: ContentStore;
  readonly provenance: CommitProvenance;
  readonly names: ActorNames;
  readonly host: HostReplica;
  readonly repoState: RepoState;
  readonly branchState: BranchState;
  readonly notifier: ChangeNotifier;
  /** Failures that last until their cause is fixed, by source. Status shows them. */
  readonly problems: Map<string, string>;
  /** Orders reads of changed files, writes to the tree, commits and moves of HEAD. */
  readonly mainQueue: SerialQueue;
  /** Scans and sends saves, which must not wait behind a commit. */
  readonly sendQueue: SerialQueue;
  /** The number of guard events processed. The guard refuses a command about a path that changed after it. */
  readonly guardEvents: { sequence: number };
  readonly onStoreError: (error: unknown) => void;
}
