import { MIB } from '../core/limits.ts';

/** The maximum age of stored versions, packs and ledger events. */
export const RETENTION_MS = 30 * 24 * 60 * 60 * 1000;
export const MAX_STORED_BLOB_BYTES = 2048 * MIB;
export const MAX_LEDGER_EVENTS = 100_000;
export const MAX_LEDGER_BYTES = 256 * MIB;
/** The maximum number of commits whose provenance a machine stores. */
export const MAX_KNOWN_COMMITS = 50_000;
