import type { Clock } from '../../core/clock.ts';
import type { Path } from '../../core/path.ts';
import type { Version } from '../../core/version.ts';
import type { CommitId } from '../../git/repo.ts';
import type { HostMessage, Peer, Waiter } from '../../protocol/messages.ts';
import type { Claim, Lock, OverlayEntry } from '../../protocol/values.ts';
import type { ConnectionStatus, HostMessageOf } from './connection-types.ts';

/** The host's state of the branch, as last received. */
export class HostReplica {
  /** Set by `Egress`, which owns the connection. */
  connection: ConnectionStatus = {
    isOnline: false,
    isOffline: false,
    refusal: undefined,
    connectionCount: 0,
  };
  /** Other machines can join the host. */
  isShared = false;
  /** Null while disconnected or paused. */
  branch: string | null = null;
  seq = 0;
  head: CommitId | null = null;
  overlay = new Map<Path, OverlayEntry>();
  /** Only those of other machines. */
  readonly locks = new Map<Path, Lock>();
  /** With times by this machine's clock. While disconnected, `ClaimManager` changes them. */
  claims = new Map<Path, Claim>();
  waiters: readonly Waiter[] = [];
  readonly peers = new Map<string, Peer>();
  /** Added to the host's times to get this machine's. */
  clockOffsetMs = 0;
  /** Paths that other machines' commits changed and HEAD has not followed. `version` is the new content, if known. */
  readonly unfollowed = new Map<Path, { readonly seq: number; readonly version: Version | undefined }>();
  /** While nonzero: the event since which `unfollowed` is incomplete, plus 1. */
  private incompleteSince = 1;

  constructor(
    private readonly machineId: string,
    private readonly clock: Clock,
    private readonly machineNames: Map<string, string>,
  ) {}

  get isOnBranch(): boolean {
    return this.branch !== null;
  }

  /** Returns true if the overlay and `unfollowed` name every path whose newest version this disk may lack. */
  get listsAllChanges(): boolean {
    return this.incompleteSince === 0;
  }

  /** Records that HEAD contains the host's head as of event `seq`. Returns the paths that were unfollowed until now. */
  markFollowed(seq: number): Path[] {
    const followed = [...this.unfollowed].flatMap(([path, change]) => (change.seq <= seq ? [path] : []));
    for (const path of followed) this.unfollowed.delete(path);
    if (seq + 1 >= this.incompleteSince) this.incompleteSince = 0;
    return followed;
  }

  handleDisconnect(): void {
    this.branch = null;
    this.incompleteSince = Infinity;
    if (this.connection.isOffline) this.locks.clear();
  }

  handleMessage(message: HostMessage): void {
    switch (message.type) {
      case 'snapshot':
        ({ shared: this.isShared, seq: this.seq, head: this.head, branch: this.branch } = message);
        this.clockOffsetMs = this.clock.now() - message.now;
        this.overlay = new Map(message.overlay.map((entry) => [entry.path, entry]));
        this.incompleteSince = message.seq + 1;
        for (const table of [this.locks, this.peers, this.unfollowed]) table.clear();
        for (const peer of message.peers) this.addPeer(peer);
        if (message.branch !== null) this.setClaims(message);
        return this.addLocks(message.locks);
      case 'peer':
        return this.addPeer(message.peer);
      case 'peer-left':
        return void this.peers.delete(message.id);
      case 'locked':
        return this.addLocks(message.locks);
      case 'unlocked':
        return message.paths.forEach((path) => this.locks.delete(path));
      case 'claims':
        return this.setClaims(message);
      case 'saved':
        this.seq = message.seq;
        for (const { bytes: _, ...entry } of message.entries) this.overlay.set(entry.path, entry);
        return;
      case 'commit-reassigned':
        for (const entry of message.paths.flatMap((path) => this.overlay.get(path) ?? []))
          this.overlay.set(entry.path, { ...entry, committerMachine: message.committerMachine });
        return;
      case 'head':
        return this.moveHead(message);
    }
  }

  private moveHead({
    seq,
    head,
    machine,
    removedPaths,
    changedPaths,
    committedPaths,
  }: HostMessageOf<'head'>): void {
    if (machine !== this.machineId) {
      if (changedPaths === null) this.incompleteSince = seq + 1;
      for (const path of changedPaths ?? []) this.unfollowed.set(path, { seq, version: undefined });
      for (const path of committedPaths)
        this.unfollowed.set(path, { seq, version: this.overlay.get(path)?.version });
    }
    [this.seq, this.head] = [seq, head];
    for (const path of removedPaths) this.overlay.delete(path);
  }

  private addPeer(peer: Peer): void {
    if (peer.id === this.machineId) return;
    this.peers.set(peer.id, peer);
    if (this.machineNames.get(peer.id) !== peer.report.name) this.machineNames.set(peer.id, peer.report.name);
  }

  private addLocks(locks: readonly Lock[]): void {
    for (const lock of locks) if (lock.machine !== this.machineId) this.locks.set(lock.path, lock);
  }

  private setClaims({ claims, waiters }: Pick<HostMessageOf<'claims'>, 'claims' | 'waiters'>): void {
    this.claims = new Map(claims.map((claim) => [claim.path, shiftClaim(claim, this.clockOffsetMs)]));
    this.waiters = waiters;
  }
}

export function shiftClaim(claim: Claim, offsetMs: number): Claim {
  return { ...claim, since: claim.since + offsetMs, expiresAt: claim.expiresAt + offsetMs };
}
