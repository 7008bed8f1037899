import type { Store, StoreWrite } from '../core/store.ts';
import { migrateBlobChunks } from './blob-chunks.ts';

const MARKER_KEY = 'host-format';
const FORMAT_VERSION = 3;
/** In format 2, stood for the unknown machines of a branch that was created in format 1. */
const UNKNOWN_MACHINE = '';

type Row = Record<string, unknown>;

/** Converts a host's store from format 1 or 2. Idempotent, and resumes after a crash. */
export async function migrateHostStore(store: Store): Promise<void> {
  if (await store.get(MARKER_KEY)) return;
  await migrateBlobChunks(store);
  const batch: StoreWrite[] = [];
  const putRow = (key: string, value: unknown): void => void batch.push({ type: 'put', key, value });

  const machineIds: string[] = [];
  for await (const [id, { heardAt, ...machine }] of store.scan<Row>('machine/')) {
    machineIds.push(id);
    if (heardAt !== undefined) putRow(`machine/${id}`, { ...machine, lastSeenAt: heardAt });
  }
  for await (const [name, row] of store.scan<Row & { keepers?: string[] }>('branch/')) {
    if (row.trackingMachines) continue;
    const { keepers = [UNKNOWN_MACHINE], ...tip } = row;
    // A branch is deleted only when a tracking machine is removed, so an empty list retains it.
    const trackingMachines = new Set(keepers.flatMap((id) => (id === UNKNOWN_MACHINE ? machineIds : id)));
    putRow(`branch/${name}`, { ...tip, trackingMachines: [...trackingMachines] });
  }
  for await (const [key, { settler, ...entry }] of store.scan<Row>('overlay/')) {
    if (settler !== undefined) putRow(`overlay/${key}`, { ...entry, committerMachine: settler });
  }
  for await (const [id, event] of store.scan('standing/')) {
    batch.push({ type: 'del', key: `standing/${id}` });
    putRow(`open-note/${id}`, event);
  }
  putRow(MARKER_KEY, FORMAT_VERSION);
  await store.write(batch);
}
