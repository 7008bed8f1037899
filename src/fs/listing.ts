import type { BackingStore } from './backing.ts';
import { checkSyscall } from './kernel/errno.ts';
import { libc, O_DIRECTORY } from './kernel/libc.ts';
import type { Dirent } from './kernel/reply.ts';
import type { Directory } from './node.ts';

const NAME_OFFSET = 19;
const MIN_CHUNK_BYTES = 1024;
const chunk = Buffer.alloc(32 * 1024);

/**
 * Reads about `maxBytes` of `struct dirent64` from `position`, or nothing at the end of `directory`. Positions are
 * the backing directory's offsets, so they stay valid when entries are added or removed.
 */
export function readDirents(
  backing: BackingStore,
  directory: Directory,
  position: bigint,
  maxBytes: number,
): Dirent[] {
  const fd = checkSyscall(backing.openAt(directory, '.', O_DIRECTORY, 0));
  try {
    if (position !== 0n) checkSyscall(libc.lseek(fd, position, 0));
    const length = checkSyscall(
      libc.getdents(fd, chunk, Math.min(Math.max(maxBytes, MIN_CHUNK_BYTES), chunk.length)),
    );
    const dirents: Dirent[] = [];
    for (let offset = 0; offset < length; offset += chunk.readUInt16LE(offset + 16)) {
      dirents.push({
        name: chunk.toString('latin1', offset + NAME_OFFSET, chunk.indexOf(0, offset + NAME_OFFSET)),
        inode: chunk.readBigUInt64LE(offset),
        nextOffset: chunk.readBigInt64LE(offset + 8),
        format: chunk[offset + 18]! << 12,
      });
    }
    return dirents;
  } finally {
    libc.close(fd);
  }
}

export function isDotEntry(name: string): boolean {
  return name === '.' || name === '..';
}

export function readAllDirents(backing: BackingStore, directory: Directory): Dirent[] {
  const dirents: Dirent[] = [];
  for (;;) {
    const batch = readDirents(backing, directory, dirents.at(-1)?.nextOffset ?? 0n, chunk.length);
    if (batch.length === 0) return dirents.filter(({ name }) => !isDotEntry(name));
    dirents.push(...batch);
  }
}
