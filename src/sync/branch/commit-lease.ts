import type { SyncContext } from '../context/sync-context.ts';
import type { ClearedPath } from '../privacy/cleared.ts';
import type { Egress } from '../privacy/egress.ts';

const RENEW_INTERVAL_MS = 5000;
/** A holder that has sent nothing by then gives others a turn. */
const MAX_IDLE_HOLD_MS = 5000;

/** This machine's turn at moving the host's head. With it, a commit is built once and does not lose a race. */
export class CommitLease {
  private requestedPaths: string | undefined;
  private grantedAt: number | undefined;
  private isNeeded = false;
  private cancelRenewal: (() => void) | undefined;

  constructor(private readonly context: SyncContext & { readonly egress: Egress }) {}

  get isHeld(): boolean {
    return this.grantedAt !== undefined;
  }

  /** Must be called in every cycle that needs the lease. The host grants it once no other machine holds `paths`. */
  request(paths?: ClearedPath[]): boolean {
    const key = paths?.join('\0') ?? this.requestedPaths ?? '';
    if (!this.isHeld && key !== this.requestedPaths)
      this.context.egress.send({ type: 'acquire-commit-lease', paths: paths ?? [] });
    [this.requestedPaths, this.isNeeded] = [key, true];
    return this.isHeld;
  }

  handleGranted(): void {
    this.grantedAt ??= this.context.clock.now();
    this.cancelRenewal?.();
    this.scheduleRenewal();
  }

  endCycle(isUpdateInFlight: boolean): void {
    const { clock, mainQueue } = this.context;
    const remainingMs = (this.grantedAt ?? Infinity) + MAX_IDLE_HOLD_MS - clock.now();
    if (!isUpdateInFlight && (!this.isNeeded || remainingMs <= 0)) this.release();
    if (this.isNeeded && !isUpdateInFlight && remainingMs !== Infinity) mainQueue.scheduleAfter(remainingMs);
    this.isNeeded = false;
  }

  release(): void {
    if (this.isHeld || this.requestedPaths !== undefined)
      this.context.egress.send({ type: 'release-commit-lease' });
    this.cancelRenewal?.();
    [this.requestedPaths, this.grantedAt, this.cancelRenewal] = [undefined, undefined, undefined];
  }

  private scheduleRenewal(): void {
    this.cancelRenewal = this.context.clock.after(RENEW_INTERVAL_MS, () => {
      this.context.egress.send({ type: 'acquire-commit-lease', paths: [] });
      this.scheduleRenewal();
    });
  }
}
