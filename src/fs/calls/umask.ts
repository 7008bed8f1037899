import { readFileSync } from 'node:fs';
import { checkSyscall } from '../kernel/errno.ts';
import { getFdPath, libc } from '../kernel/libc.ts';
import type { Stat } from '../kernel/stat.ts';

// The kernel has applied the caller's umask. The daemon's is shared by all its threads, so it cannot be cleared.
const UMASK = parseInt(/^Umask:\s*(\d+)/m.exec(readFileSync('/proc/self/status', 'latin1'))![1]!, 8);

export function isMaskedByUmask(mode: number): boolean {
  return (mode & UMASK) !== 0;
}

/** Restores the bits of `mode` that the daemon's umask cleared on a new file, and reloads `stat`. */
export function restoreMaskedBits(fd: number, stat: Stat, mode: number): void {
  // Errors are ignored: `chmod` fails on filesystems without permissions, but the file has been created.
  libc.chmod(getFdPath(fd), (stat.mode | (mode & UMASK)) & 0o7777);
  checkSyscall(stat.loadFd(fd));
}
