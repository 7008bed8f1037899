import type { IgnoreSources } from '../core/ignore-sources.ts';
import type { TrackedPaths } from '../core/tracked.ts';
import type { GuardEvent } from './events.ts';

/** Startup parameters of the serving thread. Paths are absolute text strings, not `Path` values. */
export interface GuardSetup {
  readonly root: string;
  readonly mountPoint: string;
  readonly stagingDirectory: string;
  readonly umask: number;
  readonly quietMs: number;
  readonly rules: IgnoreSources;
  readonly tracked: TrackedPaths;
  readonly aliases: Record<string, string>;
}

/** A call of `method` on the object `target` on the serving thread. */
export interface RpcRequest {
  readonly target: 'guard' | 'callers' | 'generated' | 'classifier' | 'mount';
  readonly method: string;
  readonly args: readonly unknown[];
}

/** Responses are sent in request order, each after the events emitted before its call returned. */
export interface EventBatch {
  readonly events: readonly GuardEvent[];
  readonly response?: { readonly result: unknown } | { readonly error: string };
}
