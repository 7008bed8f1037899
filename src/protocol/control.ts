import { z } from 'zod';
import { MAX_CLAIM_PATHS, MAX_CLAIM_TTL_MS, MAX_PATH_BYTES } from '../core/limits.ts';
import { agentArgs, type AgentResults } from './agent-ops.ts';
import type { ClaimView, EventView, HiveState, LockView } from './state.ts';
import { count, name, text } from './values.ts';

/** Text, relative to the repo's root, which is `''`. */
const path = z.string().max(MAX_PATH_BYTES);
const paths = z.array(path).max(MAX_CLAIM_PATHS);
const actor = z.string().max(200);

/**
 * What commands ask the daemon, through the mount itself since sandboxes block sockets. A client opens
 * `.hive/control` for reading and writing, writes `{"op": OP, "args": ARGS}` and a newline, and reads one
 * ControlReply in JSON, from offset 0 to the end. The caller's actor is whoever opened the file. Closing
 * it cancels the request. Clients import only types from here, so that they start quickly.
 */
export const controlArgs = {
  /** With `after`, waits until the revision is another. */
  state: z.object({ after: count.optional() }),
  progress: z.object({}),
  log: z.object({ limit: count.max(10_000), actor: actor.optional(), path: path.optional() }),
  why: z.object({ path: path.optional() }),
  claim: z.object({
    paths: paths.min(1),
    intent: text,
    ttlMs: count.min(1).max(MAX_CLAIM_TTL_MS),
    wait: z.boolean(),
  }),
  /** No paths means all of the caller's. Commits the caller's work first. */
  release: z.object({ paths, force: z.boolean() }),
  /** Naming a path commits it even if it is withheld or was dirty before the mount. `actor` commits another actor's saves. */
  commit: z.object({ paths, message: text.optional(), actor: name.optional() }),
  /** After the reply, the daemon unmounts and exits. */
  unmount: z.object({ force: z.boolean() }),
  /** Ties the calling process and its descendants to one actor, which ends when that process exits. */
  run: z.object({ as: name.optional(), force: z.boolean() }),
  /** Waits until the caller may run a whole-tree Git command, and keeps that turn until its next one. */
  turn: z.object({ switching: z.boolean() }),
  sync: z.object({ choose: z.enum(['mine', 'theirs']).optional() }),
  /** Of one event or conflict, of one path's latest change, or else of an actor's task. */
  diff: z.object({ actor: actor.optional(), id: name.optional(), path: path.optional() }),
  /** A shared file's content. Local and withheld files are refused. */
  file: z.object({ path }),
  files: z.object({}),
  squash: z.object({ message: text.optional() }),
  undo: z.object({ actor: actor.optional(), id: name.optional() }),
  resolve: z.object({ path, choose: z.enum(['mine', 'theirs', 'markers']) }),
  purge: z.object({ path }),
  purgeEvent: z.object({ id: name }),
  host: z.object({ listen: text.optional() }),
  invite: z.object({ rotate: z.boolean() }),
  join: z.object({ invite: text }),
  leave: z.object({}),
  note: z.object({ kind: z.enum(['note', 'question', 'decision']), text: text.min(1) }),
  withdraw: z.object({ id: name }),
  ...agentArgs,
};

export interface ControlResults extends AgentResults {
  state: HiveState;
  progress: Pick<HiveState, 'progress'>;
  log: readonly EventView[];
  why: {
    /** Whole sentences: who holds what, why, and what to do next. */
    readonly lines: readonly string[];
    readonly holders: readonly (LockView | ClaimView)[];
    readonly events: readonly EventView[];
  };
  claim: { readonly actor: string; readonly expiresAt: number };
  release: { readonly released: readonly string[] };
  /** `allowed` are the named paths that no longer hold back a commit or a save. */
  commit: { readonly commits: readonly CommitSummary[]; readonly allowed: readonly string[] };
  unmount: {
    readonly pid: number;
    readonly commits: readonly CommitSummary[];
    readonly left: readonly string[];
    /** Why a last commit failed. */
    readonly failure?: string | undefined;
  };
  run: { readonly actor: string };
  turn: Record<string, never>;
  sync: { readonly head: string | null };
  /** A unified diff. */
  diff: { readonly patch: string };
  /** `text` is null for a binary or very large file. */
  file: { readonly text: string | null; readonly size: number };
  files: readonly string[];
  squash: { readonly before: number; readonly after: number };
  /** `id` undoes the undo. */
  undo: { readonly id: string; readonly undone: EventView; readonly paths: readonly string[] };
  resolve: { readonly id: string };
  /** `commits` still hold the file in Git. */
  purge: { readonly versions: number; readonly commits: readonly string[] };
  /** The number of ledger events whose text was erased. */
  purgeEvent: { readonly events: number };
  host: { readonly address: string; readonly invite: string };
  invite: { readonly invite: string };
  join: { readonly address: string; readonly machines: readonly string[] };
  leave: Record<string, never>;
  note: { readonly id: string };
  withdraw: Record<string, never>;
}

export interface CommitSummary {
  readonly id: string;
  readonly actor: string;
  readonly subject: string;
  readonly files: number;
}

export type ControlOp = keyof typeof controlArgs;
export type ControlArgs<Op extends ControlOp> = z.infer<(typeof controlArgs)[Op]>;

/** `usage` marks a request that was wrong in itself. */
export type ControlReply<Op extends ControlOp = ControlOp> =
  { readonly result: ControlResults[Op] } | { readonly error: string; readonly usage: boolean };
