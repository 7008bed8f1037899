import { quoteText } from '../agents/context/quote.ts';
import type { ProcessId } from '../agents/identity.ts';
import { isAlive, readProcessStat } from '../agents/process.ts';
import { UserError } from '../core/errors.ts';
import { MAX_CONSOLE_CHARS } from '../core/limits.ts';
import type { ControlArgs } from '../protocol/control.ts';
import { getLeasePath } from '../protocol/lease.ts';
import type { Claim } from '../protocol/values.ts';
import type { SyncServices } from '../sync/engine/services.ts';
import type { ClearedText } from '../sync/privacy/cleared.ts';
import { LeaseConsoles, findLeaseClaim, createLeaseNotHeldError } from './lease-consoles.ts';
import { OutputRedactor, redactCommand } from './output-redactor.ts';
import type { RequestContext } from './workspace.ts';

/** Time until a lease expires if its machine stops renewing it. */
const LEASE_TTL_MS = 30_000;
const RENEWAL_INTERVAL_MS = 500;
/** Exceeds the command's termination grace period. */
const STOP_TIMEOUT_MS = 8000;

interface ActiveLease {
  readonly actor: string;
  readonly process: ProcessId;
  readonly command: ClearedText;
  readonly redactor: OutputRedactor;
  stopReason?: string;
}

/**
 * Manages leases: claims that last until the acquiring process exits. The client spawns the command, never the
 * daemon.
 */
export class Leases {
  readonly consoles: LeaseConsoles;
  /** Keys of active and pending leases. Without this check, the host would grant one actor the same lease twice. */
  private readonly reservedKeys = new Set<string>();
  private readonly activeLeases = new Map<string, ActiveLease>();

  constructor(private readonly sync: SyncServices) {
    this.consoles = new LeaseConsoles(sync);
    sync.signalListeners.push(({ topic, lease, bytes, machine: sender }) => {
      const actor = Buffer.from(bytes.subarray(0, 256)).toString();
      if (topic === 'stop') this.requestStop(lease, sync.names.format({ machine: sender, actor }));
    });
  }

  async acquireLease(
    { name, command, wait }: ControlArgs<'leaseTake'>,
    { actor, pid, signal }: RequestContext,
  ): Promise<void> {
    const redactedCommand = await this.sync.privacy.redactText(await redactCommand(command));
    const process = readProcessStat(pid);
    const key = `${name} ${actor}`;
    const claim = findLeaseClaim(this.sync, name);
    if (!process)
      throw new UserError('Hive cannot see this process. Run it in the pid namespace of the mount.');
    if (!wait && claim) throw this.createLeaseHeldError(name, claim, 'Add --wait to queue for it');
    if (!wait && this.reservedKeys.has(key))
      throw new UserError(`You are already waiting for ${name}. Add --wait to queue again.`);
    while (this.reservedKeys.has(key)) {
      await this.sync.notifier.waitUntil(() => !this.reservedKeys.has(key), { signal });
      signal.throwIfAborted();
    }
    this.reservedKeys.add(key);
    const lease = { actor, process, command: redactedCommand, redactor: new OutputRedactor() };
    try {
      await this.requestClaim(name, lease, wait, signal);
    } catch (error) {
      this.releaseKey(key);
      throw error;
    }
    this.activeLeases.set(name, lease);
    this.consoles.resetOutput(name);
    void this.renewUntilEnded(name, lease)
      .catch(this.sync.onError)
      .finally(() => this.releaseKey(key));
  }

  /** Publishes the redacted `output`. Returns the stop reason if the command must terminate. */
  async appendOutput(name: string, output: string, pid: number): Promise<string | undefined> {
    const lease = this.activeLeases.get(name);
    if (lease?.process.pid !== pid) return `The lease ${name} has been revoked.`;
    this.publishOutput(name, await lease.redactor.redactChunk(output, { isLast: false }));
    return lease.stopReason;
  }

  async endLease(name: string, pid: number): Promise<void> {
    const lease = this.activeLeases.get(name);
    if (lease?.process.pid !== pid) return;
    this.publishOutput(name, await lease.redactor.redactChunk('', { isLast: true }));
    this.activeLeases.delete(name);
    this.sync.notifier.notify();
    await this.sync.notifier.waitUntil(() => !this.reservedKeys.has(`${name} ${lease.actor}`), {
      timeoutMs: STOP_TIMEOUT_MS,
    });
  }

  async stopLease(name: string, force: boolean, actor: string): Promise<void> {
    const { machineId: id, egress, claims } = this.sync;
    const claim = findLeaseClaim(this.sync, name);
    if (!claim) throw createLeaseNotHeldError(name);
    if (!force && (claim.machine !== id || claim.actor !== actor)) {
      throw this.createLeaseHeldError(name, claim, 'Only its holder may stop it without --force');
    }
    if (claim.machine === id) this.requestStop(name, actor);
    else await egress.sendSignal('stop', name, actor);
    const hasEnded = (): boolean => {
      const current = findLeaseClaim(this.sync, name);
      return (
        current?.machine !== claim.machine || current.actor !== claim.actor || current.since !== claim.since
      );
    };
    await this.sync.notifier.waitUntil(hasEnded, { timeoutMs: STOP_TIMEOUT_MS });
    if (hasEnded()) return;
    if (!force) throw new UserError(`${name} has not stopped. Add --force to free the lease anyway.`);
    await claims.release(actor, [getLeasePath(name)], true);
  }

  private publishOutput(name: string, output: string): void {
    if (output !== '') this.consoles.appendOutput(name, output.slice(-MAX_CONSOLE_CHARS));
  }

  private releaseKey(key: string): void {
    this.reservedKeys.delete(key);
    this.sync.notifier.notify();
  }

  private requestStop(name: string, requester: string): void {
    const lease = this.activeLeases.get(name);
    if (lease) lease.stopReason ??= `${requester} stopped ${name}.`;
  }

  /** Renews the claim, or reacquires it after a branch or host change, until the lease ends. */
  private async renewUntilEnded(name: string, lease: ActiveLease): Promise<void> {
    const { machineId: id, clock, claims } = this.sync;
    while (this.activeLeases.get(name) === lease && isAlive(lease.process)) {
      const claim = findLeaseClaim(this.sync, name);
      const isFresh =
        claim?.machine === id &&
        claim.actor === lease.actor &&
        claim.expiresAt - clock.now() > LEASE_TTL_MS / 2;
      if (!isFresh && !lease.stopReason) {
        await this.requestClaim(name, lease, false).catch(
          () => (lease.stopReason = `Someone else now holds the lease ${name}.`),
        );
      }
      await this.sync.notifier.waitUntil(() => this.activeLeases.get(name) !== lease, {
        timeoutMs: RENEWAL_INTERVAL_MS,
      });
    }
    if (this.activeLeases.get(name) === lease) this.activeLeases.delete(name);
    await claims.release(lease.actor, [getLeasePath(name)], false);
  }

  private requestClaim(
    name: string,
    { actor, command }: ActiveLease,
    wait: boolean,
    signal?: AbortSignal,
  ): Promise<number> {
    const { claims, privacy, actors } = this.sync;
    actors.markActive(actor);
    return claims.acquire(
      {
        actor,
        paths: privacy.clearNamedPaths([getLeasePath(name)]),
        intent: command,
        ttlMs: LEASE_TTL_MS,
        wait,
      },
      signal,
    );
  }

  private createLeaseHeldError(name: string, claim: Claim, remedy: string): UserError {
    const holder = this.sync.names.format(claim);
    return new UserError(
      `${holder} holds ${name}, running ${quoteText(claim.intent)}. ${remedy}. "hive console ${name}" shows its output.`,
    );
  }
}
