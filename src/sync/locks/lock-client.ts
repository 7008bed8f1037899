import { groupBy, splitIntoBatches } from '../../core/batches.ts';
import type { Path } from '../../core/path.ts';
import type { Blocker, GuardEvent, LockMode } from '../../guard/events.ts';
import type { ConflictingLock, Holder } from '../../protocol/holder.ts';
import type { Lock } from '../../protocol/values.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { HostMessageOf } from '../host-connection/connection-types.ts';
import { GIT_AUTHOR, hasUnacknowledgedSave } from '../model/path-state.ts';
import type { ClearedPath } from '../privacy/cleared.ts';
import type { Egress } from '../privacy/egress.ts';
import type { Privacy } from '../privacy/privacy.ts';
import { type ClaimManager, toBlocker } from './claim-manager.ts';

/** This many requests, each within `BURST_GAP_MS` of the last, ask for the delegation. */
const BURST_REQUESTS = 3;
const BURST_GAP_MS = 250;
/** How long a granted lock waits for the newest version to reach this disk. The request is then refused. */
const CATCH_UP_TIMEOUT_MS = 10_000;

interface LockRequest {
  readonly guardId: number;
  readonly actor: string;
  readonly paths: ClearedPath[];
  isSent: boolean;
  grantedAt?: number;
}

interface Dependencies extends SyncContext {
  readonly privacy: Privacy;
  readonly egress: Egress;
  readonly claims: ClaimManager;
}

/**
 * Carries locks between the guard, which decides within this machine, and the host, which decides between machines.
 * While connected, it unlocks only after the host has the save, and grants only when this disk has the newest version.
 */
export class LockClient {
  readonly own = new Map<Path, { readonly actor: string; readonly since: number }>();
  /** Other machines' locks that the guard enforces. One ends there only after its save has reached this disk. */
  readonly remote = new Map<Path, Lock>();
  /** Own locks that the host knows, or may know. */
  private readonly announced = new Map<Path, ClearedPath>();
  private readonly unreported = new Set<ClearedPath>();
  private readonly pendingUnlocks = new Set<ClearedPath>();

  private readonly requests = new Map<number, LockRequest>();
  private mode: LockMode = 'standalone';
  private hasDelegation = false;
  private burst = { count: 0, lastAt: 0 };

  constructor(private readonly context: Dependencies) {}

  listOwn(): (Holder & { path: Path })[] {
    return [...this.own].map(([path, { actor }]) => ({ path, actor, machine: this.context.machineId }));
  }

  listAnnounced(): { path: Path; actor: string }[] {
    return [...this.announced.keys()].flatMap((path) =>
      this.own.has(path) ? [{ path, actor: this.own.get(path)!.actor }] : [],
    );
  }

  findHolder(path: Path): Holder | undefined {
    const { machineId, host, claims } = this.context;
    const own = this.own.get(path);
    return own
      ? { machine: machineId, actor: own.actor }
      : (host.locks.get(path) ?? claims.findEnclosing(path));
  }

  isHeldElsewhere(path: Path): boolean {
    const { machineId, host, claims } = this.context;
    return host.locks.has(path) || (claims.findEnclosing(path)?.machine ?? machineId) !== machineId;
  }

  /** Returns true if a change to `path` is on its way to the host, so that its lock must stay. */
  isAwaitingHost(path: Path): boolean {
    const { host, branchState, repoState, paths, privacy, settings } = this.context;
    if (!host.isShared || branchState.isStandalone || repoState.pause !== null) return false;
    if (paths.isUnchecked(path)) return true;
    const state = paths.get(path);
    // These wait for a user, or for a machine that holds the path anyway.
    if (privacy.flaggedPaths.has(path) || this.isHeldElsewhere(path) || state.remote?.kind === 'blocked')
      return false;
    if (hasUnacknowledgedSave(state)) return true;
    const isCommitDue =
      state.local?.kind === 'commit-only' &&
      settings.autoCommit &&
      !this.context.problems.has(`commit ${state.local.actor}`);
    return !branchState.blocker && (isCommitDue || branchState.hasUnsyncedCommit(path));
  }

  handleAcquired({
    actor,
    path,
    shouldNotifyHost,
    tracked,
  }: Extract<GuardEvent, { type: 'lock-acquired' }>): void {
    const { clock, privacy } = this.context;
    this.own.set(path, { actor, since: clock.now() });
    this.burst.lastAt = clock.now();
    const cleared = shouldNotifyHost ? privacy.clearPath(path, tracked) : undefined;
    if (cleared === undefined) return;
    this.markAnnounced(cleared);
    this.unreported.add(cleared);
  }

  /** A save carries the lock on a new path to the host. Returns true if this machine holds it. */
  announceWithSave(path: Path): boolean {
    const cleared = this.own.has(path) ? this.context.privacy.clearPath(path) : undefined;
    if (cleared !== undefined) this.markAnnounced(cleared);
    return cleared !== undefined;
  }

  handleReleased(path: Path): void {
    const cleared = this.announced.get(path);
    this.own.delete(path);
    this.announced.delete(path);
    if (cleared !== undefined) {
      this.unreported.delete(cleared);
      this.pendingUnlocks.add(cleared);
    }
    const remote = this.context.host.locks.get(path);
    if (remote) this.publishRemoteLocks([remote]);
  }

  handleRequest({
    id: guardId,
    actor,
    paths,
    untracked,
  }: Extract<GuardEvent, { type: 'lock-requested' }>): void {
    const { privacy, guard, egress, clock } = this.context;
    if (this.mode === 'standalone') return;
    const untrackedPaths = new Set(untracked);
    const cleared = paths.flatMap((path) => privacy.clearPath(path, !untrackedPaths.has(path)) ?? []);
    if (cleared.length === 0) return void guard.completeLockRequest(guardId, null);
    this.burst = {
      count: clock.now() - this.burst.lastAt < BURST_GAP_MS ? this.burst.count + 1 : 1,
      lastAt: clock.now(),
    };
    this.requests.set(egress.createRequestId(), { guardId, actor, paths: cleared, isSent: false });
    this.sendUpdates();
  }

  /** Sends new locks, unlocks and requests. A request for a path follows that path's unlock. */
  sendUpdates(): void {
    const { egress, host } = this.context;
    if (!host.isOnBranch) return;
    // A lock that was granted just before a reconnect may not be taken yet.
    const acquired = [...this.unreported].filter((path) => this.own.has(path));
    for (const [actor, group] of groupBy(acquired, (path) => this.own.get(path)!.actor))
      for (const paths of splitIntoBatches(group)) egress.send({ type: 'locks-acquired', actor, paths });
    for (const path of acquired) this.unreported.delete(path);
    const due = [...this.pendingUnlocks].filter((path) => !this.isAwaitingHost(path));
    for (const path of due) this.pendingUnlocks.delete(path);
    for (const paths of splitIntoBatches(due)) egress.send({ type: 'unlock', paths });
    for (const [id, request] of this.requests) {
      const { actor, paths, isSent } = request;
      if (isSent || paths.some((path) => this.pendingUnlocks.has(path))) continue;
      request.isSent = true;
      egress.send({ type: 'lock', id, actor, paths, burst: this.burst.count >= BURST_REQUESTS });
    }
  }

  /** Runs after incoming versions were written, since the guard admits writers only to the newest. */
  runCycle(): void {
    const { guard, host, branchState, repoState, clock, mainQueue } = this.context;
    const released = [...this.remote.keys()].filter((path) => !host.locks.has(path));
    for (const path of released) this.remote.delete(path);
    if (released.length > 0) void guard.updateRemoteLocks(released.map((path) => ({ path, actor: null })));
    this.completeGrantedRequests();
    if (!this.hasDelegation) return;
    const { lastAt } = this.burst;
    const hasPeers = [...host.peers.values()].some(
      ({ connected, report }) => connected && report.branch === repoState.branch,
    );
    if (hasPeers && clock.now() - lastAt >= BURST_GAP_MS)
      // During a burst the guard delays its events.
      return void guard
        .flushPendingEvents()
        .then(() => this.burst.lastAt === lastAt && this.returnDelegation());
    if (hasPeers) mainQueue.scheduleAfter(lastAt + BURST_GAP_MS - clock.now());
    if (!host.isShared || branchState.isCaughtUp) this.setMode('delegated');
  }

  handleSnapshot({ branch, locks }: HostMessageOf<'snapshot'>): void {
    const { guard, host, names, machineId, privacy } = this.context;
    this.unreported.clear();
    this.hasDelegation = false;
    if (branch === null) return this.setMode('standalone');
    this.remote.clear();
    for (const lock of host.locks.values()) this.remote.set(lock.path, lock);
    void guard.replaceRemoteLocks(
      [...host.locks.values()].map((lock) => ({ path: lock.path, actor: names.format(lock) })),
    );
    this.setMode('request');
    const listed = new Set(
      privacy.clearNamedPaths(locks.filter((lock) => lock.machine === machineId).map(({ path }) => path)),
    );
    this.pendingUnlocks.clear();
    for (const path of listed) if (!this.own.has(path)) this.pendingUnlocks.add(path);
    for (const path of this.announced.values())
      if (!listed.has(path) && !privacy.isPathPrivate(path)) this.unreported.add(path);
    for (const request of this.requests.values())
      Object.assign(request, { isSent: false, grantedAt: undefined });
    this.sendUpdates();
  }

  handleDisconnect(): void {
    this.setMode(
      this.context.host.connection.isOffline || this.mode === 'standalone' ? 'standalone' : 'request',
    );
  }

  publishRemoteLocks(locks: readonly Lock[]): void {
    const { guard, names, machineId } = this.context;
    const remote = locks.filter((lock) => lock.machine !== machineId);
    for (const lock of remote) this.remote.set(lock.path, lock);
    void guard.updateRemoteLocks(remote.map((lock) => ({ path: lock.path, actor: names.format(lock) })));
  }

  handleUnlocked({ paths, forced }: HostMessageOf<'unlocked'>): void {
    if (forced) void this.context.guard.releaseLocks(paths, null);
  }

  handleReply(id: number, conflict: ConflictingLock | undefined): void {
    const request = this.requests.get(id);
    if (!request) return;
    if (conflict) return this.completeRequest(id, toBlocker(this.context.names, conflict));
    request.grantedAt = this.context.clock.now();
    this.completeGrantedRequests();
  }

  handleDelegation(): void {
    this.hasDelegation = true;
  }

  returnDelegation(): void {
    const { guard, egress, host } = this.context;
    if (!this.hasDelegation) return;
    const { connectionCount } = host.connection;
    [this.hasDelegation, this.mode] = [false, 'request'];
    // The reply follows the event of every lock that the guard took under the delegation.
    void guard.setLockMode('request').then(() => {
      this.sendUpdates();
      if (host.connection.connectionCount === connectionCount) egress.send({ type: 'delegation-returned' });
    });
  }

  private markAnnounced(path: ClearedPath): void {
    this.announced.set(path, path);
    this.pendingUnlocks.delete(path);
  }

  private completeGrantedRequests(): void {
    const { branchState, host, clock, mainQueue, names, machineId } = this.context;
    const isOutdated = (path: Path): boolean =>
      host.isShared && !branchState.isStandalone && !(host.listsAllChanges && branchState.isCurrent(path));
    for (const [id, { paths, grantedAt }] of this.requests) {
      if (grantedAt === undefined) continue;
      const outdated = paths.find(isOutdated);
      const remainingMs = grantedAt + CATCH_UP_TIMEOUT_MS - clock.now();
      if (outdated !== undefined && remainingMs > 0) {
        mainQueue.scheduleAfter(remainingMs);
        continue;
      }
      for (const path of paths) {
        if (outdated === undefined) this.markAnnounced(path);
        else this.pendingUnlocks.add(path);
      }
      const actor = names.format(
        host.overlay.get(outdated ?? '') ?? { machine: machineId, actor: GIT_AUTHOR.actor },
      );
      this.completeRequest(id, outdated === undefined ? null : { actor, path: outdated, by: 'sync' });
    }
  }

  private completeRequest(id: number, blocker: Blocker | null): void {
    void this.context.guard.completeLockRequest(this.requests.get(id)!.guardId, blocker);
    this.requests.delete(id);
  }

  private setMode(mode: LockMode): void {
    if (mode !== 'delegated') this.hasDelegation = false;
    if (mode === 'standalone') this.requests.clear();
    if (mode === this.mode) return;
    this.mode = mode;
    void this.context.guard.setLockMode(mode);
  }
}
