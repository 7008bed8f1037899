// The system calls that Node lacks.
import koffi from 'koffi';

const libc = koffi.load('libc.so.6');
const mmap = libc.func('void *mmap(void *, size_t, int, int, int, int64_t)');
const msync = libc.func('int msync(void *, size_t, int)');
const munmap = libc.func('int munmap(void *, size_t)');
const [READ_AND_WRITE, SHARED, SYNC] = [3, 1, 4];

export const renameat2 = libc.func('int renameat2(int, const char *, int, const char *, uint)');
export const fallocate = libc.func('int fallocate(int, int, int64_t, int64_t)');
export const lseek = libc.func('int64_t lseek(int, int64_t, int)');
export const flock = libc.func('int flock(int, int)');

export function withMapping(fd, length, use) {
  const address = mmap(null, length, READ_AND_WRITE, SHARED, fd, 0);
  use(Buffer.from(koffi.view(address, length)));
  msync(address, length, SYNC);
  munmap(address, length);
}
