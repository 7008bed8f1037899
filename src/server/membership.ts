import type { Clock } from '../core/clock.ts';
import { MACHINE_TIMEOUT_MS } from '../protocol/channel.ts';
import { RETENTION_MS } from '../store/retention.ts';
import type { Branch } from './branch.ts';
import type { MachineRegistry } from './machine-registry.ts';
import type { Request, Session } from './session.ts';

/** Attaches machines to branches and detaches them on join, leave and timeout. */
export class Membership {
  readonly #registry: MachineRegistry;
  readonly #branches: ReadonlyMap<string, Branch>;
  readonly #clock: Clock;
  readonly #evictionTimers = new Map<string, () => void>();

  constructor(registry: MachineRegistry, branches: ReadonlyMap<string, Branch>, clock: Clock) {
    this.#registry = registry;
    this.#branches = branches;
    this.#clock = clock;
    for (const machine of registry.machines.keys()) {
      this.getBranch(machine)?.members.add(machine);
      this.#scheduleEviction(machine, clock.now());
    }
  }

  getBranch(machine: string): Branch | undefined {
    const name = this.#registry.machines.get(machine)?.branch ?? null;
    return name === null ? undefined : this.#branches.get(name);
  }

  /** Resolves when the machine has joined. Its deferred requests on the previous branch run first. */
  join(session: Session, join: Request<'join'>, sendSnapshot: () => void): Promise<void> {
    const branch = join.branch === null ? undefined : this.#branches.get(join.branch);
    this.getBranch(session.machine)?.resumeDeferredLocks(session);
    const hasLocksOrClaims = join.locks.length + join.claims.length > 0;
    return new Promise((resolve) => {
      const register = (): void => {
        this.#register(session, join, branch, sendSnapshot);
        resolve();
      };
      this.#leaveBranch(session, () => {
        if (branch && hasLocksOrClaims) branch.delegation.runWhenReady(session, 'no-other-holder', register);
        else register();
      });
    });
  }

  leave(session: Session): Promise<void> {
    return new Promise((resolve) =>
      this.#leaveBranch(session, () => {
        this.#registry.connected.delete(session.machine);
        this.#evictMachine(session.machine, { exceptBranch: null });
        this.#registry.remove(session.machine);
        session.close();
        resolve();
      }),
    );
  }

  handleDisconnect(session: Session): void {
    if (!this.#registry.connected.includes(session)) return;
    const { machine, lastSeenAt } = session;
    this.#registry.connected.delete(machine);
    this.getBranch(machine)?.detach(session);
    this.#registry.update(machine, { lastSeenAt });
    this.#scheduleEviction(machine, lastSeenAt);
  }

  /** Removes the machines that have been disconnected for longer than `RETENTION_MS`. */
  prune(): void {
    for (const [machine, { lastSeenAt, branch }] of this.#registry.machines) {
      const isInactive = branch === null && !this.#registry.connected.has(machine);
      if (isInactive && lastSeenAt < this.#clock.now() - RETENTION_MS) this.#registry.remove(machine);
    }
  }

  close(): void {
    for (const cancel of this.#evictionTimers.values()) cancel();
  }

  #leaveBranch(session: Session, next: () => void): void {
    const duplicateSession = this.#registry.connected.get(session.machine);
    if (duplicateSession !== session) duplicateSession?.close();
    const branch = this.getBranch(session.machine);
    if (!branch?.subscribers.includes(session)) return next();
    const detach = (): void => {
      branch.detach(session);
      next();
    };
    if (!branch.delegation.isHeldBy(session))
      return branch.delegation.runWhenReady(session, 'in-order', detach);
    // Unsubscribe first, or the delegation would be granted to this session again immediately.
    branch.subscribers.delete(session.machine);
    branch.delegation.revoke(session);
    detach();
  }

  #register(
    session: Session,
    join: Request<'join'>,
    branch: Branch | undefined,
    sendSnapshot: () => void,
  ): void {
    const { machine } = session;
    const duplicateSession = this.#registry.connected.get(machine);
    if (duplicateSession !== session) duplicateSession?.close();
    this.#evictionTimers.get(machine)?.();
    this.#evictionTimers.delete(machine);
    if (this.getBranch(machine) !== branch) this.#evictMachine(machine, branch && { exceptBranch: branch });
    this.#registry.connected.set(machine, session);
    this.#registry.set(machine, { branch: join.branch, report: join.report, lastSeenAt: this.#clock.now() });
    if (branch) branch.attach(session, join, sendSnapshot);
    else sendSnapshot();
  }

  #evictMachine(machine: string, releaseClaims?: { exceptBranch: Branch | null }): void {
    this.getBranch(machine)?.evictMachine(machine);
    if (!releaseClaims) return;
    for (const branch of this.#branches.values()) {
      if (branch !== releaseClaims.exceptBranch) branch.locks.releaseClaims(machine);
    }
  }

  #scheduleEviction(machine: string, lastSeenAt: number): void {
    if (!this.getBranch(machine)) return;
    const evictMachine = (): void => {
      this.#evictionTimers.delete(machine);
      this.#evictMachine(machine);
      this.#registry.update(machine, { branch: null });
    };
    const remainingMs = lastSeenAt + MACHINE_TIMEOUT_MS - this.#clock.now();
    if (remainingMs > 0) this.#evictionTimers.set(machine, this.#clock.after(remainingMs, evictMachine));
    else evictMachine();
  }
}
