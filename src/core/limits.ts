export const MIB = 1024 * 1024;

/** A larger untracked file is withheld. */
export const MAX_NEW_FILE_BYTES = 10 * MIB;
/** A larger file is withheld, even if tracked. */
export const MAX_FILE_BYTES = 100 * MIB;
/**
 * Content up to this size is captured on the serving thread. The main thread reads larger files from disk.
 */
export const MAX_CAPTURE_BYTES = MIB;
/**
 * Content up to this size is inlined in a save. Larger blobs are sent separately, to avoid head-of-line
 * blocking.
 */
export const MAX_INLINE_BYTES = 64 * 1024;
/** A larger file is scanned and compressed in the background. */
export const LARGE_FILE_THRESHOLD_BYTES = 2 * MIB;
/** The approximate total size of one batch of file reads. */
export const MAX_READ_BYTES = 32 * MIB;
export const MAX_PACK_BYTES = 512 * MIB;
export const MAX_PATH_BYTES = 4096;
/** Senders split longer lists of saves, locks and ledger events. */
export const MAX_BATCH = 256;
export const MAX_NAME_CHARS = 64;
export const MAX_TEXT_CHARS = 4000;
export const MAX_CLAIM_PATHS = 1000;
export const MAX_CLAIM_TTL_MS = 24 * 60 * 60 * 1000;
/** The length of a lease's most recent output that is buffered for viewers. */
export const MAX_CONSOLE_CHARS = 64 * 1024;
export const MAX_QUIET_MS = 24 * 60 * 60 * 1000;
export const MAX_LOG_BYTES = MIB;
