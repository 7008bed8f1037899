import { z } from 'zod';
import { MAX_NAME_CHARS, MAX_PATH_BYTES, MAX_TEXT_CHARS } from '../core/limits.ts';
import type { Holder } from './holder.ts';
import { LEASE_NAME, getLeaseName } from './lease.ts';
import { isSafePath } from './safe-path.ts';

const UNSAFE = 'leaves the repo or enters .git';

/** A file's Path. It never leaves the repo or enters `.git` or `.hive`. */
export const filePath = z.string().max(MAX_PATH_BYTES).refine(isSafePath, UNSAFE);
/** What a claim covers: a file, a directory, the root, or a lease (see `getLeasePath`). */
export const claimPath = z
  .string()
  .max(MAX_PATH_BYTES)
  .refine((path) => path === '' || isSafePath(path) || LEASE_NAME.test(getLeaseName(path) ?? ''), UNSAFE);
export const blobId = z.string().regex(/^[0-9a-f]{16}-\d{1,10}$/);
export const version = z.string().regex(/^(absent|(100644|100755|120000):[0-9a-f]{16}-\d{1,10})$/);
export const commitId = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/);
export const name = z.string().min(1).max(MAX_NAME_CHARS);
export const text = z.string().max(MAX_TEXT_CHARS);
export const count = z.number().int().nonnegative();
export const bytes = z.custom<Uint8Array>((value) => value instanceof Uint8Array);

export const holder = z.object({ machine: name, actor: name }) satisfies z.ZodType<Holder>;
export type { Holder };

export const lock = holder.extend({ path: filePath, since: count });
export type Lock = z.infer<typeof lock>;

export const claim = holder.extend({
  path: claimPath,
  intent: text,
  since: count,
  ttlMs: count,
  expiresAt: count,
});
export type Claim = z.infer<typeof claim>;

/** A path whose newest version is not committed yet. */
export const overlayEntry = holder.extend({
  path: filePath,
  version,
  /** The version that it was derived from, or null if unknown. */
  base: version.nullable(),
  seq: count,
  /** The machine that must commit it: `machine`, until that times out or leaves. */
  committerMachine: name,
});
export type OverlayEntry = z.infer<typeof overlayEntry>;

export const syncState = z.enum(['synced', 'syncing', 'offline', 'paused', 'diverged']);
export type SyncState = z.infer<typeof syncState>;

export const machineReport = z.object({
  name,
  user: text,
  root: text,
  branch: text.nullable(),
  head: commitId.nullable(),
  upstream: text.nullable(),
  ahead: count,
  behind: count,
  state: syncState,
  actors: z.array(z.object({ name, kind: name, lastActiveAt: count })).max(1000),
  dirtyCount: count,
  dirty: z.array(z.object({ path: filePath, version })).max(100),
});
export type MachineReport = z.infer<typeof machineReport>;
