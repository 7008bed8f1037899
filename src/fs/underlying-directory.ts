import { openSync, readdirSync } from 'node:fs';
import { getFdPath } from './kernel/libc.ts';

const MAX_LISTED_NAMES = 5;

/**
 * The directory hidden by the mount. A process can write to it just before the mount attaches, or at any later time
 * if it is that process's working directory.
 */
export class UnderlyingDirectory {
  /** Never closed: no path reaches the directory once it is mounted over, and the daemon exits on unmount. */
  private readonly fd: number;

  constructor(mountPoint: string) {
    this.fd = openSync(mountPoint, 'r');
  }

  getProblems(): string[] {
    const names = readdirSync(getFdPath(this.fd));
    if (names.length === 0) return [];
    const suffix = names.length > MAX_LISTED_NAMES ? ` and ${names.length - MAX_LISTED_NAMES} more` : '';
    return [
      `Written to the directory beneath the mount, and not in the repo: ${names.slice(0, MAX_LISTED_NAMES).join(', ')}${suffix}. ` +
        `Move what you need out of /proc/${process.pid}/fd/${this.fd}/, or unmount to see it.`,
    ];
  }
}
