import { availableParallelism } from 'node:os';

const SPIN_MS = 0.06;
const MAX_CREDIT = 64;
const MISS_COST = 8;
/** Credit regained per sleep without spinning, so that spinning is retried periodically. */
const IDLE_CREDIT = 1 / 8;

/**
 * Decides whether to busy-poll for the next request before sleeping. With an idle core, that avoids the wakeup
 * latency. Under CPU contention the caller may need this core, and spinning only delays it.
 */
export class AdaptiveSpinWait {
  private readonly isMultiCore = availableParallelism() > 1;
  private credit = MAX_CREDIT;

  /** How long to busy-poll before the next sleep. */
  get spinDurationMs(): number {
    return this.isMultiCore && this.credit > 0 ? SPIN_MS : 0;
  }

  recordHit(): void {
    this.credit = Math.min(this.credit + 1, MAX_CREDIT);
  }

  recordSleep(): void {
    this.credit += this.spinDurationMs > 0 ? -MISS_COST : IDLE_CREDIT;
  }
}
