import { UserError } from '../../core/errors.ts';
import { getParentPath, type Path } from '../../core/path.ts';
import type { Blocker } from '../../guard/events.ts';
import { HOST_TIMEOUT_MS } from '../../protocol/channel.ts';
import type { ConflictingLock, Holder } from '../../protocol/holder.ts';
import { findClaimConflict, getLeaseName, isReleased } from '../../protocol/lease.ts';
import type { Claim } from '../../protocol/values.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { formatBlocker, formatPath, formatPathList } from '../model/format.ts';
import type { ClearedPath, ClearedText } from '../privacy/cleared.ts';
import type { Egress } from '../privacy/egress.ts';
import type { Privacy } from '../privacy/privacy.ts';
import { type ActorNames, toHolder } from '../state/actor-names.ts';

const RENEW_INTERVAL_MS = 500;

export interface ClaimRequest {
  readonly actor: string;
  readonly paths: ClearedPath[];
  readonly intent: ClearedText;
  readonly ttlMs: number;
  readonly wait: boolean;
}

interface Dependencies extends SyncContext {
  readonly privacy: Privacy;
  readonly egress: Egress;
  readonly ledger: Ledger;
}

/** Converts the host's refusal to the guard's terms. */
export function toBlocker(names: ActorNames, lock: ConflictingLock): Blocker {
  return { actor: names.format(lock), path: lock.path, by: lock.intent === undefined ? 'lock' : 'claim' };
}

/** Claims and leases. The host decides them. While it is unreachable, this machine does, among those that it knows. */
export class ClaimManager {
  private readonly requests = new Map<
    number,
    { request: ClaimRequest; resolve: (conflict: ConflictingLock | undefined) => void }
  >();
  private readonly releaseCallbacks = new Map<number, () => void>();
  private readonly releasedOffline: Claim[] = [];
  private readonly renewedAt = new Map<string, number>();

  constructor(private readonly context: Dependencies) {}

  list(): Claim[] {
    const now = this.context.clock.now();
    return [...this.context.host.claims.values()].filter((claim) => claim.expiresAt > now);
  }

  /** Returns the claim on `path` or on a directory above it. */
  findEnclosing(path: Path): Claim | undefined {
    const { host, clock } = this.context;
    if (host.claims.size === 0) return undefined;
    const claim = host.claims.get(path);
    if (claim && claim.expiresAt > clock.now()) return claim;
    return path === '' ? undefined : this.findEnclosing(getParentPath(path));
  }

  /** Returns the intent of the first claim by `holder` that covers one of `paths`. */
  findIntent({ machine, actor }: Holder, paths: readonly Path[]): string | undefined {
    for (const path of this.context.host.claims.size > 0 ? paths : []) {
      const claim = this.findEnclosing(path);
      if (claim?.machine === machine && claim.actor === actor && claim.intent) return claim.intent;
    }
    return undefined;
  }

  /** Resolves to the time when the claim expires. */
  async acquire(request: ClaimRequest, signal?: AbortSignal): Promise<number> {
    const { egress, ledger, host, names, clock, mainQueue, notifier, branchState } = this.context;
    const { actor, paths, intent } = request;
    const id = egress.createRequestId();
    const isRenewal = paths.every(
      (path) => host.claims.get(path)?.actor === actor && host.claims.get(path)?.intent === intent,
    );
    const conflict = await new Promise<ConflictingLock | undefined>((resolve, reject) => {
      this.requests.set(id, { request, resolve });
      signal?.addEventListener('abort', () => {
        if (this.requests.delete(id)) egress.send({ type: 'cancel', id });
        reject(new UserError('The claim was cancelled.'));
      });
      if (host.isOnBranch) egress.send({ type: 'claim', id, ...request });
      mainQueue.wake();
    });
    if (conflict) {
      const cause = formatBlocker(toBlocker(names, conflict), conflict.intent);
      const text = `could not claim ${formatPathList(paths)}: ${cause}`;
      ledger.append({
        kind: 'refusal',
        actor,
        text,
        paths,
        mentionedPaths: [conflict.path],
        other: toHolder(conflict),
      });
      throw new UserError(`${cause}. Add --wait to queue for it, or work on something else.`);
    }
    const purpose = intent ? ` for ${JSON.stringify(intent)}` : '';
    if (!isRenewal)
      ledger.append({
        kind: 'claim',
        actor,
        text: `claimed ${formatPathList(paths)}${purpose}`,
        paths,
        intent,
      });
    // The actor is about to read these files, so they should be the newest.
    await notifier.waitUntil(() => !host.isOnBranch || branchState.isCaughtUp, {
      timeoutMs: HOST_TIMEOUT_MS,
    });
    return host.claims.get(paths[0]!)?.expiresAt ?? clock.now() + request.ttlMs;
  }

  /** Returns the released paths. A null `named` means all of the actor's claims. A lease ends only when it is named. */
  async release(actor: string, named: readonly Path[] | null, force: boolean): Promise<Path[]> {
    const { egress, ledger, host, names, privacy, machineId: machine } = this.context;
    const paths = named ?? [''];
    const ended = this.list().filter((claim) => isReleased(claim, { machine, actor }, paths, force));
    this.renewedAt.delete(actor);
    if (ended.length === 0 && !force) return [];
    if (host.isOnBranch) {
      const id = egress.createRequestId();
      const acknowledged = new Promise<void>((resolve) => this.releaseCallbacks.set(id, resolve));
      egress.send({ type: 'release', id, actor, paths: privacy.clearNamedPaths(paths), force });
      await acknowledged.finally(() => this.releaseCallbacks.delete(id));
    }
    if (!host.isOnBranch) {
      for (const claim of ended) host.claims.delete(claim.path);
      this.releasedOffline.push(...ended.filter((claim) => claim.machine === machine));
      this.publishToGuard();
    }
    for (const claim of ended) {
      const other = claim.machine === machine && claim.actor === actor ? undefined : toHolder(claim);
      const text = `released ${formatPath(claim.path)}${other ? `, which ${names.format(other)} held` : ''}`;
      ledger.append({ kind: 'release', actor, text, paths: privacy.clearNamedPaths([claim.path]), other });
    }
    return ended.map(({ path }) => path);
  }

  /** An actor's saves extend its claims. */
  renew(actor: string): void {
    const { clock, egress, host, machineId } = this.context;
    if (host.claims.size === 0 || clock.now() - (this.renewedAt.get(actor) ?? 0) < RENEW_INTERVAL_MS) return;
    const own = this.list().filter(
      (claim) =>
        claim.machine === machineId && claim.actor === actor && getLeaseName(claim.path) === undefined,
    );
    if (own.length === 0) return void this.renewedAt.delete(actor);
    this.renewedAt.set(actor, clock.now());
    if (host.isOnBranch) return egress.send({ type: 'renew', actor });
    for (const claim of own) host.claims.set(claim.path, { ...claim, expiresAt: clock.now() + claim.ttlMs });
    this.publishToGuard();
  }

  /** Decides the requests that the host cannot, in order of arrival. */
  decideOffline(listLocks: () => ConflictingLock[]): void {
    const { host, repoState, machineId: machine, clock, mainQueue } = this.context;
    if (host.isOnBranch || !(host.connection.isOffline || repoState.pause)) return;
    for (const [id, { request }] of this.requests) {
      const { actor, paths, intent, ttlMs, wait } = request;
      const conflict = findClaimConflict([...this.list(), ...listLocks()], { machine, actor }, paths);
      if (!conflict) {
        const since = clock.now();
        for (const path of paths)
          host.claims.set(path, { machine, actor, path, intent, ttlMs, since, expiresAt: since + ttlMs });
        this.publishToGuard();
      }
      if (conflict && wait) mainQueue.scheduleAfter(RENEW_INTERVAL_MS);
      else this.handleReply(id, conflict);
    }
  }

  handleSnapshot(): void {
    const { egress, privacy } = this.context;
    this.publishToGuard();
    for (const { actor, path } of this.releasedOffline.splice(0))
      egress.send({
        type: 'release',
        id: egress.createRequestId(),
        actor,
        paths: privacy.clearNamedPaths([path]),
        force: false,
      });
    for (const [id, { request }] of this.requests) egress.send({ type: 'claim', id, ...request });
  }

  handleReply(id: number, conflict: ConflictingLock | undefined): void {
    this.requests.get(id)?.resolve(conflict);
    this.requests.delete(id);
    this.releaseCallbacks.get(id)?.();
  }

  handleDisconnect(): void {
    for (const callback of this.releaseCallbacks.values()) callback();
  }

  publishToGuard(): void {
    const { guard, names, machineId, notifier } = this.context;
    const fileClaims = this.list().filter(({ path }) => getLeaseName(path) === undefined);
    void guard.setClaims(
      fileClaims.map((claim) => ({
        actor: names.format(claim),
        path: claim.path,
        local: claim.machine === machineId,
        expiresAt: claim.expiresAt,
      })),
    );
    notifier.notify();
  }
}
