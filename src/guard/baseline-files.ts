import type { Path } from '../core/path.ts';
import type { AffectedFile } from './affected-paths.ts';
import type { GuardContext } from './context.ts';

/** Dirty files that were not saved through the mount, so their content has no other copy. */
export class BaselineFiles {
  private readonly backupStates = new Map<Path, 'none' | 'requested' | 'complete'>();

  constructor(private readonly context: GuardContext) {}

  add(paths: readonly Path[]): void {
    for (const path of paths) this.backupStates.set(path, 'none');
  }

  has(path: Path): boolean {
    return this.backupStates.has(path);
  }

  /**
   * Requests a backup of each baseline file in `targets` that is too large to capture. Returns true while one
   * is pending.
   */
  requestBackups(targets: readonly AffectedFile[]): boolean {
    let mustWait = false;
    for (const { path, secret, creates, inDirectory } of this.backupStates.size > 0 ? targets : []) {
      const needsBackup = this.backupStates.get(path) === 'none' && !secret && !creates && !inDirectory;
      if (needsBackup && this.context.disk.capture(path) === undefined) {
        this.backupStates.set(path, 'requested');
        this.context.eventQueue.push({ type: 'backup-requested', path });
      }
      mustWait ||= this.backupStates.get(path) === 'requested';
    }
    return mustWait;
  }

  markBackedUp(path: Path): void {
    this.backupStates.set(path, 'complete');
  }
}
