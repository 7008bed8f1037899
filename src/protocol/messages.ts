import { z } from 'zod';
import { MAX_BATCH, MAX_CLAIM_PATHS, MAX_CLAIM_TTL_MS } from '../core/limits.ts';
import type { ConflictingLock } from './holder.ts';
import { ledgerEvent } from './ledger.ts';
import {
  blobId,
  bytes,
  claim,
  claimPath,
  commitId,
  count,
  filePath,
  holder,
  lock,
  machineReport,
  name,
  overlayEntry,
  text,
  version,
} from './values.ts';

export const PROTOCOL_VERSION = 4;

function message<const Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  shape: Shape,
): z.ZodObject<{ type: z.ZodLiteral<Type> } & Shape> {
  return z.object({ type: z.literal(type), ...shape });
}

function batch<Item extends z.ZodType>(item: Item): z.ZodArray<Item> {
  return z.array(item).max(MAX_BATCH);
}

const conflictingLock = holder.extend({
  path: claimPath,
  intent: text.optional(),
}) satisfies z.ZodType<ConflictingLock>;
export type { ConflictingLock };

const waiter = holder.extend({ paths: z.array(claimPath) });
export type Waiter = z.infer<typeof waiter>;
const peer = z.object({ id: name, connected: z.boolean(), report: machineReport });
export type Peer = z.infer<typeof peer>;

/** Sent in both directions. Unordered and idempotent: see `Channel.sendBulk`. */
const blob = message('blob', { blob: blobId, bytes });
/** The response to `fetch`. `packs` is empty if no connected machine has the commit. */
const packs = message('packs', { want: commitId, packs: z.array(bytes) });
/** Requests the objects from `haves` to `want`. The host serves them, or relays the request to a machine. */
const fetch = message('fetch', { want: commitId, haves: z.array(commitId).max(1000) });
/** Relayed to every other machine and not stored: a lease's console output, or a request to stop it. */
const signal = { topic: name, lease: name, bytes };

export const machineMessage = z.discriminatedUnion('type', [
  /**
   * The first message, repeated to change branch. A paused machine joins no branch. `locks` replaces the
   * machine's locks and `claims` are added, except where they conflict with another holder.
   */
  message('join', {
    machine: name,
    branch: text.nullable(),
    /** True if the machine has never synced this branch, or has deleted it since. */
    isNewToBranch: z.boolean(),
    /** Empty before the first commit. Unrelated history is refused. */
    roots: z.array(commitId).max(1000),
    report: machineReport,
    locks: z.array(z.object({ path: filePath, actor: name })),
    claims: z.array(claim),
    /** The last position in this machine's ledger replica. */
    ledger: z.object({ epoch: name, position: count }).nullable(),
  }),
  /** Releases locks, claims and overlay entries without waiting for `MACHINE_TIMEOUT_MS`. */
  message('leave', {}),
  message('ping', {}),
  /** `branches` lists the shared branches that this machine still has. Omitted if unchanged. */
  message('report', { report: machineReport, branches: z.array(text).optional() }),

  /** Answered by `granted` or `denied`. `burst` also requests the lock delegation. */
  message('lock', { id: count, actor: name, paths: z.array(filePath), burst: z.boolean() }),
  /** Locks acquired under the delegation. Has no response. */
  message('locks-acquired', { actor: name, paths: batch(filePath) }),
  message('unlock', { paths: batch(filePath) }),
  /** Follows the last `locks-acquired`. */
  message('delegation-returned', {}),

  /** Answered by `granted` or `denied`; with `wait`, only by `granted`, in FIFO order. */
  message('claim', {
    id: count,
    actor: name,
    paths: z.array(claimPath).min(1).max(MAX_CLAIM_PATHS),
    intent: text,
    ttlMs: count.max(MAX_CLAIM_TTL_MS),
    wait: z.boolean(),
  }),
  message('cancel', { id: count }),
  /** Extends the actor's claims on files and directories by their own `ttlMs`. Leases are claimed again instead. */
  message('renew', { actor: name }),
  /** Releases the actor's claims within `paths` (null: all). `force` releases all conflicting claims and locks. */
  message('release', { id: count, actor: name, paths: z.array(claimPath).nullable(), force: z.boolean() }),

  /**
   * Each is accepted unless another machine holds its path, or has changed it (by a save or a new head)
   * after `baseSequence`. With `lock`, an accepted save also locks its path. Answered by `saved`, then
   * `save-ack`.
   */
  message('save', {
    id: count,
    baseSequence: count,
    saves: batch(
      z.object({
        path: filePath,
        actor: name,
        version,
        base: version.nullable(),
        lock: z.boolean(),
        bytes: bytes.optional(),
      }),
    ),
  }),
  /**
   * Idempotent: enqueues the session, replaces its `paths` or renews its lease. `commit-lease-granted` is sent
   * once, in FIFO order among the requests whose `paths` no other machine holds.
   */
  message('acquire-commit-lease', { paths: z.array(filePath) }),
  /** Also cancels a waiting request. Never sent while the session's `update-ref` is in flight. */
  message('release-commit-lease', {}),
  /**
   * A compare-and-swap of the head. Accepted if `from` is the head, no other session holds the commit lease,
   * and `paths` pass the same check as saves. Ends the sender's lease. If `from` equals `to`, it only removes
   * `committedEntries` and ignores the lease. In a shared hive, a move between two commits needs a `pack` that
   * changes exactly `paths`.
   */
  message('update-ref', {
    id: count,
    baseSequence: count,
    from: commitId.nullable(),
    to: commitId.nullable(),
    /** `to` need not descend from `from`. */
    replace: z.boolean(),
    paths: z.array(filePath),
    /**
     * The subset of `paths` whose content in `to` the overlay entry already contains. While that entry exists,
     * the path is neither checked nor recorded as changed.
     */
    syncedPaths: z.array(filePath),
    /** The overlay entries to remove. An entry with a higher `seq` is retained. */
    committedEntries: z.array(z.object({ path: filePath, seq: count })),
    pack: bytes.optional(),
  }),

  /** Answered by `ledger`. An id that the host already has is not stored twice. */
  message('record', { events: batch(ledgerEvent) }),
  /** Answered by `blob` or `no-blob`. */
  message('get-blob', { blob: blobId }),
  /** Removes every stored version of a path, here and on all machines. */
  message('purge', { path: filePath }),
  message('signal', signal),
  blob,
  fetch,
  packs,
]);
export type MachineMessage = z.infer<typeof machineMessage>;

export const hostMessage = z.discriminatedUnion('type', [
  /** The full state of the branch. Later messages are deltas. */
  message('snapshot', {
    /** Random, and new whenever the host starts with no data. */
    epoch: name,
    /** Whether other machines can join. A change closes every connection. */
    shared: z.boolean(),
    /** The host's clock, to which all timestamps in its messages refer. */
    now: count,
    branch: text.nullable(),
    seq: count,
    head: commitId.nullable(),
    overlay: z.array(overlayEntry),
    locks: z.array(lock),
    claims: z.array(claim),
    waiters: z.array(waiter),
    peers: z.array(peer),
    /** Decisions and questions that have not been withdrawn. */
    openNotes: z.array(ledgerEvent),
  }),
  /** The last message on a connection. The reason names the remedy. */
  message('refused', { reason: text }),
  message('pong', {}),
  message('peer', { peer }),
  message('peer-left', { id: name }),

  /** Follows the `locked` or `claims` message that it caused. Also answers `release`. */
  message('granted', { id: count }),
  message('denied', { id: count, conflictingLock }),
  message('locked', { locks: z.array(lock) }),
  /** `forced` is true for a `release` with `force`. */
  message('unlocked', { paths: z.array(filePath), forced: z.boolean() }),
  /** All of the branch's claims and waiters. */
  message('claims', { claims: z.array(claim), waiters: z.array(waiter) }),
  /**
   * Lets one machine lock any unheld path without a round trip. The host sends `recall` before it decides
   * another machine's lock or any claim.
   */
  message('delegation-granted', {}),
  message('recall', {}),

  /** To every machine on the branch. Others get the `bytes` that the save carried. */
  message('saved', { seq: count, entries: z.array(overlayEntry.extend({ bytes: bytes.optional() })) }),
  message('save-ack', {
    id: count,
    rejected: z.array(z.object({ path: filePath, reason: z.enum(['held', 'stale', 'no-blob']) })),
  }),
  message('commit-reassigned', { paths: z.array(filePath), committerMachine: name }),
  /** To every machine on the branch. Others get the pack, if it is small. */
  message('head', {
    seq: count,
    machine: name,
    head: commitId.nullable(),
    /** The paths of the removed overlay entries. */
    removedPaths: z.array(filePath),
    /** The `paths` of the `update-ref`, or null if they are unverified. May be empty for its sender. */
    changedPaths: z.array(filePath).nullable(),
    /** The `removedPaths` that were `syncedPaths`. May be empty for the sender. */
    committedPaths: z.array(filePath),
    pack: bytes.optional(),
  }),
  message('commit-lease-granted', {}),
  /** Follows `head` for the sender of the `update-ref`. */
  message('ref-accepted', { id: count }),
  message('ref-rejected', { id: count, reason: z.enum(['moved', 'held', 'stale', 'invalid']), detail: text }),

  /** To every machine, on any branch. After `snapshot`, the events that it has missed. */
  message('ledger', { position: count, events: z.array(ledgerEvent) }),
  message('stored', { blob: blobId }),
  message('no-blob', { blob: blobId }),
  message('signal', { ...signal, machine: name }),
  blob,
  fetch,
  packs,
]);
export type HostMessage = z.infer<typeof hostMessage>;

export type MessageOf<Union extends { type: string }, Type extends Union['type']> = Extract<
  Union,
  { type: Type }
>;
