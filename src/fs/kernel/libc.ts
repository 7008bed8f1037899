import { constants } from 'node:fs';
import koffi from 'koffi';

// `node:fs` has no `*at` calls, and allocates an Error or a Stats object for each result.
const library = koffi.load('libc.so.6');

type Argument = number | bigint | string | ArrayBufferView | null;
const bind = (prototype: string): ((...values: Argument[]) => number) => library.func(prototype);

export const libc = {
  chmod: bind('int chmod(const char *, uint)'),
  close: bind('int close(int)'),
  eventfd: bind('int eventfd(uint, int)'),
  faccessat: bind('int faccessat(int, void *, int, int)'),
  fallocate: bind('int fallocate(int, int, int64_t, int64_t)'),
  fchmod: bind('int fchmod(int, uint)'),
  fchownat: bind('int fchownat(int, void *, uint, uint, int)'),
  fcntl: bind('int fcntl(int, int, long)'),
  fstatfs: bind('int fstatfs(int, void *)'),
  ftruncate: bind('int ftruncate(int, int64_t)'),
  getdents: bind('long getdents64(int, void *, size_t)'),
  getdtablesize: bind('int getdtablesize()'),
  inotifyAddWatch: bind('int inotify_add_watch(int, void *, uint)'),
  inotifyInit: bind('int inotify_init1(int)'),
  inotifyRemoveWatch: bind('int inotify_rm_watch(int, int)'),
  ioctl: bind('int ioctl(int, ulong, ulong)'),
  linkat: bind('int linkat(int, void *, int, void *, int)'),
  lseek: bind('int64_t lseek(int, int64_t, int)'),
  mallocTrim: bind('int malloc_trim(size_t)'),
  mkdirat: bind('int mkdirat(int, void *, uint)'),
  openat: bind('int openat(int, void *, int, uint)'),
  pipe: bind('int pipe2(void *, int)'),
  poll: bind('int poll(void *, ulong, int)'),
  pread: bind('long pread(int, void *, size_t, int64_t)'),
  pwrite: bind('long pwrite(int, void *, size_t, int64_t)'),
  read: bind('long read(int, void *, size_t)'),
  readlinkat: bind('long readlinkat(int, void *, void *, size_t)'),
  renameat: bind('int renameat2(int, void *, int, void *, uint)'),
  statx: bind('int statx(int, void *, int, uint, void *)'),
  symlinkat: bind('int symlinkat(void *, int, void *)'),
  truncate: bind('int truncate(const char *, int64_t)'),
  unlinkat: bind('int unlinkat(int, void *, int)'),
  utimensat: bind('int utimensat(int, void *, void *, int)'),
  write: bind('long write(int, void *, size_t)'),
};

// glibc exports `mknodat` only from 2.33 on.
const syscall = bind('long syscall(long, long, void *, long, long)');
const SYS_MKNODAT = process.arch === 'x64' ? 259 : 33;

export function mknodat(directoryFd: number, name: Buffer, mode: number, device: number): number {
  return syscall(SYS_MKNODAT, directoryFd, name, mode, device);
}

const syscallWithStruct = bind('long syscall(long, long, void *, void *, size_t)');
const SYS_OPENAT2 = 437;

const [RESOLVE_NO_XDEV, RESOLVE_NO_SYMLINKS] = [0x1, 0x4];
const openHow = new Uint32Array(6);

export function openWithoutSymlinks(
  directoryFd: number,
  path: string,
  flags: number,
  crossesMounts = true,
): number {
  openHow[0] = flags;
  openHow[4] = RESOLVE_NO_SYMLINKS | (crossesMounts ? 0 : RESOLVE_NO_XDEV);
  return syscallWithStruct(SYS_OPENAT2, directoryFd, toCString(path), openHow, openHow.byteLength);
}

export const { O_APPEND, O_CREAT, O_DIRECTORY, O_EXCL, O_NOFOLLOW, O_NONBLOCK, O_TRUNC, O_WRONLY } =
  constants;
export const { S_IFDIR, S_IFLNK, S_IFMT, S_IFREG } = constants;
export const O_ACCMODE = 3;
export const O_CLOEXEC = 0o2000000;
export const O_PATH = 0o10000000;
/** Flags that open a directory as the `dirfd` of `*at` calls, without following a symlink. */
export const DIRECTORY_FD_FLAGS = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
export const AT_FDCWD = -100;
export const AT_SYMLINK_NOFOLLOW = 0x100;
export const AT_REMOVEDIR = 0x200;
export const AT_EMPTY_PATH = 0x1000;
export const PATH_MAX = 4096;
export const F_SETFL = 4;
export const UTIME_NOW = 2 ** 30 - 1;
export const UTIME_OMIT = 2 ** 30 - 2;

export const EMPTY_NAME = Buffer.alloc(1);

function createCStringEncoder(): (bytes: string) => Buffer {
  const buffer = Buffer.alloc(8192);
  return (bytes) => {
    for (let i = 0; i < bytes.length; i++) buffer[i] = bytes.charCodeAt(i);
    buffer[bytes.length] = 0;
    return buffer;
  };
}

/** Encodes a byte string as a C string in a shared buffer, which is valid until the next call. */
export const toCString = createCStringEncoder();
/** A second buffer, for calls that take two strings. */
export const toSecondCString = createCStringEncoder();

/** Returns a path that resolves to the inode open at `fd`, even after a rename or unlink. */
export function getFdPath(fd: number): string {
  return `/proc/self/fd/${fd}`;
}
