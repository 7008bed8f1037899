// Constants from <linux/fuse.h>.

export const Op = {
  LOOKUP: 1,
  FORGET: 2,
  GETATTR: 3,
  SETATTR: 4,
  READLINK: 5,
  SYMLINK: 6,
  MKNOD: 8,
  MKDIR: 9,
  UNLINK: 10,
  RMDIR: 11,
  RENAME: 12,
  LINK: 13,
  OPEN: 14,
  READ: 15,
  WRITE: 16,
  STATFS: 17,
  RELEASE: 18,
  FSYNC: 20,
  INIT: 26,
  FSYNCDIR: 30,
  ACCESS: 34,
  CREATE: 35,
  INTERRUPT: 36,
  IOCTL: 39,
  BATCH_FORGET: 42,
  FALLOCATE: 43,
  READDIRPLUS: 44,
  RENAME2: 45,
  LSEEK: 46,
} as const;

export const OpenFlag = { DIRECT_IO: 1, KEEP_CACHE: 2, NOFLUSH: 32 } as const;

export const SetAttr = {
  MODE: 1,
  UID: 2,
  GID: 4,
  SIZE: 8,
  ATIME: 16,
  MTIME: 32,
  HANDLE: 64,
  ATIME_NOW: 128,
  MTIME_NOW: 256,
} as const;

export const RENAME_NOREPLACE = 1;
export const RENAME_EXCHANGE = 2;
export const ROOT_ID = 1;
export const MAX_TRANSFER_BYTES = 1 << 20;
/** 64-bit fields are read and written as two 32-bit words, which avoids BigInt. */
export const UINT32_RANGE = 2 ** 32;

const PROTOCOL_MINOR = 38;
const ATOMIC_O_TRUNC = 1 << 3;
const BIG_WRITES = 1 << 5;
const HAS_IOCTL_DIR = 1 << 11;
const AUTO_INVAL_DATA = 1 << 12;
const DO_READDIRPLUS = 1 << 13;
const PARALLEL_DIROPS = 1 << 18;
const MAX_PAGES = 1 << 22;
const CACHE_SYMLINKS = 1 << 23;
const HANDLE_KILLPRIV_V2 = 1 << 28;

// ASYNC_READ is omitted: during readahead it lets the next OPEN arrive before a RELEASE.
const REQUESTED_FLAGS =
  ATOMIC_O_TRUNC |
  BIG_WRITES |
  HAS_IOCTL_DIR |
  AUTO_INVAL_DATA |
  DO_READDIRPLUS |
  PARALLEL_DIROPS |
  MAX_PAGES |
  CACHE_SYMLINKS |
  HANDLE_KILLPRIV_V2;

/** Returns `struct fuse_init_out` as 32-bit words. */
export function buildInitReply(maxReadahead: number, kernelFlags: number): number[] {
  const maxBackground = 1024;
  const congestionThreshold = 768;
  const timeGranularityNs = 1;
  return [
    ...[
      7,
      PROTOCOL_MINOR,
      maxReadahead,
      kernelFlags & REQUESTED_FLAGS,
      maxBackground | (congestionThreshold << 16),
    ],
    ...[MAX_TRANSFER_BYTES, timeGranularityNs, MAX_TRANSFER_BYTES / 4096, 0, 0, 0, 0, 0, 0, 0, 0],
  ];
}
