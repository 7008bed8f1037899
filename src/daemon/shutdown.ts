import { setTimeout as sleep } from 'node:timers/promises';
import { pathToText } from '../core/path.ts';
import type { RunningMount } from '../fs/start.ts';
import type { ControlResults } from '../protocol/control.ts';
import { prepareUnmount } from '../sync/commands/unmount.ts';
import type { SyncEngine } from '../sync/engine/sync-engine.ts';
import { logError } from './log.ts';

/** Lets the client read the final reply before the unmount. */
const UNMOUNT_DELAY_MS = 150;
const STOP_TIMEOUT_MS = 5000;

/** Stops the machine and the mount together, regardless of which stops first. */
export class Shutdown {
  private isGraceful = false;
  private attempt: Promise<ControlResults['unmount']> | undefined;

  constructor(
    private readonly engine: SyncEngine,
    private readonly mount: RunningMount,
  ) {}

  /**
   * Commits all pending saves, then unmounts. A concurrent call awaits the first, and retries only if it
   * rejected.
   */
  requestUnmount(force: boolean): Promise<ControlResults['unmount']> {
    return (this.attempt =
      this.attempt?.catch(() => this.commitAndUnmount(force)) ?? this.commitAndUnmount(force));
  }

  /** Resolves to true if the shutdown was graceful. */
  async waitForExit(): Promise<boolean> {
    await this.mount.ended.catch(logError);
    if (!this.isGraceful) await this.stopMachine();
    return this.isGraceful;
  }

  private async commitAndUnmount(force: boolean): Promise<ControlResults['unmount']> {
    const { commits, left, failure } = await prepareUnmount(this.engine.services, force);
    this.isGraceful = true;
    await this.stopMachine();
    void sleep(UNMOUNT_DELAY_MS)
      .then(() => this.mount.unmount())
      .catch(logError);
    return { pid: process.pid, commits, left: left.map(pathToText), failure };
  }

  private stopMachine(): Promise<void> {
    return Promise.race([this.engine.stop(this.isGraceful).catch(logError), sleep(STOP_TIMEOUT_MS)]);
  }
}
