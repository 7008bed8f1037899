import type { Path } from '../core/path.ts';
import type { Store, StoreWrite } from '../core/store.ts';
import type { Version } from '../core/version.ts';
import { migrateBlobChunks } from './blob-chunks.ts';
import { convertPathRows, type LegacyPathRows } from './path-rows.ts';

const PATH_TABLES = [
  'edit',
  'kept',
  'mirrored',
  'incoming',
  'work',
  'pinned',
  'covering',
  'concealed',
  'shelved',
  'copy',
  'replaced',
] as const;
/** Tables whose rows keep their values. */
const RENAMED_TABLES = {
  agreed: 'last-synced-head',
  unrecorded: 'unsent-event',
  standing: 'open-note',
};

interface LegacyFacts {
  readonly id: string;
  readonly closed: boolean;
  readonly branch: string | null;
  readonly epoch: string | null;
  readonly isShared?: boolean;
  readonly formerHeads?: readonly string[];
  readonly ledgerPosition: number;
}

/** Converts a machine's store of format 1 or 2, in one atomic write. */
export async function migrateMachineStore(store: Store): Promise<void> {
  await migrateBlobChunks(store);
  const facts = await store.get<LegacyFacts>('facts/');
  if (!facts) return;
  const writes: StoreWrite[] = [{ type: 'del', key: 'facts/' }];
  const put = (key: string, value: unknown): void => void writes.push({ type: 'put', key, value });
  async function* takeRows<Row>(table: string): AsyncGenerator<[string, Row]> {
    for await (const [key, row] of store.scan<Row>(`${table}/`)) {
      writes.push({ type: 'del', key: `${table}/${key}` });
      yield [key, row];
    }
  }

  const {
    id: machineId,
    closed: wasCleanShutdown,
    branch,
    epoch,
    isShared = false,
    ledgerPosition,
    formerHeads = [],
  } = facts;
  put('metadata/', { machineId, wasCleanShutdown, branch, epoch, isShared, ledgerPosition });
  // Another branch's head may date from before `hive host`, so it is scanned when it is next shared.
  const teamHead = isShared && (await store.get<string>(`agreed/${branch}`));
  if (teamHead) put(`cleared-head/${branch}`, teamHead);
  for (const head of formerHeads) put(`cleared-head/former ${head}`, head);

  for (const [from, to] of Object.entries(RENAMED_TABLES))
    for await (const [key, row] of takeRows(from)) put(`${to}/${key}`, row);
  for await (const [id, { late, ...conflict }] of takeRows<{ late: Version }>('conflict'))
    put(`conflict/${id}`, { ...conflict, version: late });
  for await (const [id, { origin, byHand = false, at }] of takeRows<{
    origin: string;
    byHand?: boolean;
    at: number;
  }>('commit'))
    put(`provenance/${id}`, { origin: origin === 'own' ? 'local' : 'remote', isManual: byHand, at });

  const rowsByPath = new Map<Path, LegacyPathRows>();
  for (const table of PATH_TABLES)
    for await (const [path, row] of takeRows(table))
      rowsByPath.set(path, { ...rowsByPath.get(path), [table]: row });
  for (const [path, rows] of rowsByPath) {
    const fields = Object.entries(convertPathRows(rows)).filter(([, value]) => value !== undefined);
    if (rows.concealed) put(`filtered-path/${path}`, true);
    if (fields.length > 0) put(`path/${path}`, Object.fromEntries(fields));
  }
  await store.write(writes);
}
