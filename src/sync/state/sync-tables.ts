import type { Path } from '../../core/path.ts';
import type { Version } from '../../core/version.ts';
import type { CommitId } from '../../git/repo.ts';
import type { LedgerEvent } from '../../protocol/ledger.ts';
import type { Table, TableStore } from './table-store.ts';

export interface Conflict {
  readonly path: Path;
  readonly actor: string;
  readonly at: number;
  readonly reason: string;
  /** The save that lost, and its base if that is known. */
  readonly version: Version;
  readonly base: Version | null;
}

export interface SyncMetadata {
  readonly machineId: string;
  readonly wasCleanShutdown: boolean;
  /** The branch that the path states belong to. */
  readonly branch: string | null;
  /** Identifies the host's data. */
  readonly epoch: string | null;
  /** Whether other machines could join that host. */
  readonly isShared: boolean;
  readonly ledgerPosition: number;
}

/** The persistent records that are not per path. */
export interface SyncTables {
  readonly metadata: Table<SyncMetadata>;
  readonly conflicts: Table<Conflict>;
  /** By branch: the last head that this machine and the current host both had. */
  readonly lastSyncedHeads: Table<CommitId>;
  /** By branch: the last head that a team had. Its history needs no scan before it is shared. */
  readonly clearedHeads: Table<CommitId>;
  /** By blob: the secret file that held it. */
  readonly secretBlobs: Table<Path>;
  /** Paths whose Git filter may hide content. */
  readonly filteredPaths: Table<true>;
  readonly activePurges: Table<LedgerEvent>;
  readonly purgedBlobs: Table<true>;
  /** Paths that were purged while the host still needed their uncommitted version. */
  readonly deferredPurges: Table<true>;
  /** The public form of the events that the host has not stored. */
  readonly unsentEvents: Table<LedgerEvent>;
  /** Decisions and questions that have not been withdrawn. */
  readonly openNotes: Table<LedgerEvent>;
  readonly machineNames: Table<string>;
}

export async function openSyncTables(tableStore: TableStore): Promise<SyncTables> {
  return {
    metadata: await tableStore.openTable('metadata'),
    conflicts: await tableStore.openTable('conflict'),
    lastSyncedHeads: await tableStore.openTable('last-synced-head'),
    clearedHeads: await tableStore.openTable('cleared-head'),
    secretBlobs: await tableStore.openTable('secret'),
    filteredPaths: await tableStore.openTable('filtered-path'),
    activePurges: await tableStore.openTable('purging'),
    purgedBlobs: await tableStore.openTable('purged'),
    deferredPurges: await tableStore.openTable('deferred-purge'),
    unsentEvents: await tableStore.openTable('unsent-event'),
    openNotes: await tableStore.openTable('open-note'),
    machineNames: await tableStore.openTable('machine-name'),
  };
}

export function getMetadata(tables: SyncTables): SyncMetadata {
  return tables.metadata.get('')!;
}

export function updateMetadata(tables: SyncTables, update: Partial<SyncMetadata>): void {
  tables.metadata.set('', { ...getMetadata(tables), ...update });
}
