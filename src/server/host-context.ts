import type { Clock } from '../core/clock.ts';
import type { Store } from '../core/store.ts';
import { BlobStore } from '../store/blobs.ts';
import { BranchState } from './branch-state.ts';
import { Branch } from './branch.ts';
import { FetchHandler } from './fetch-handler.ts';
import { MachineRegistry } from './machine-registry.ts';
import { Membership } from './membership.ts';
import { PackCache } from './pack-cache.ts';
import type { PackAdmission } from './ref-update-handler.ts';
import type { RefUpdateValidator } from './ref-update-validator.ts';
import { SharedLedger } from './shared-ledger.ts';
import { WriteBehindStore } from './write-behind-store.ts';

const EPOCH_KEY = 'epoch';

export interface HostOptions {
  /** Owned by the caller: closing the host does not close it. */
  readonly store: Store;
  readonly clock: Clock;
  readonly validateRefUpdate: RefUpdateValidator;
  readonly newId: () => string;
  readonly shared: boolean;
}

export interface HostContext {
  readonly clock: Clock;
  readonly store: WriteBehindStore;
  readonly epoch: string;
  readonly registry: MachineRegistry;
  readonly ledger: SharedLedger;
  /** The free texts of each purge in progress. */
  readonly textsBeingPurged: Set<readonly string[]>;
  readonly blobs: BlobStore;
  readonly packCache: PackCache;
  readonly fetchHandler: FetchHandler;
  readonly membership: Membership;
  readonly branches: Map<string, Branch>;
  readonly addBranch: (state: BranchState) => void;
  /** Whether other machines can join. */
  shared: boolean;
}

/** Loads the persisted state and constructs the host's components. */
export async function openHostContext({
  store,
  clock,
  validateRefUpdate,
  newId,
  shared,
}: HostOptions): Promise<HostContext> {
  const writeBehindStore = new WriteBehindStore(store, clock);
  const storedEpoch = await writeBehindStore.get<string>(EPOCH_KEY);
  const epoch = storedEpoch ?? newId();
  if (!storedEpoch) writeBehindStore.put(EPOCH_KEY, epoch);
  const registry = await MachineRegistry.open(writeBehindStore);
  const ledger = await SharedLedger.open(writeBehindStore, clock);
  const blobs = new BlobStore(writeBehindStore, clock);
  const packCache = new PackCache(writeBehindStore, clock);

  const packAdmission: PackAdmission = {
    isRequired: ({ from, to }) => context.shared && from !== null && from !== to,
    async admit({ from, to, replace, paths, pack }) {
      if (to === null) return replace ? null : 'Only a replacement can empty the branch.';
      if (from === null || !pack) return 'The ref update has no pack.';
      const rejectionReason = await validateRefUpdate({ from, to, replace, paths, pack });
      if (rejectionReason === null) await packCache.add(from, to, pack);
      return rejectionReason;
    },
  };
  const branches = new Map<string, Branch>();
  const addBranch = (state: BranchState): void =>
    void branches.set(state.name, new Branch(state, clock, blobs, packAdmission));
  for (const state of await BranchState.loadAll(writeBehindStore)) addBranch(state);

  const context: HostContext = {
    clock,
    store: writeBehindStore,
    epoch,
    registry,
    ledger,
    textsBeingPurged: new Set(),
    blobs,
    packCache,
    fetchHandler: new FetchHandler(packCache, clock),
    membership: new Membership(registry, branches, clock),
    branches,
    addBranch,
    shared,
  };
  return context;
}
