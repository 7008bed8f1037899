import type { HiveState } from './state.ts';

/** What `hive mount` passes to the `daemon` program, as JSON in its only argument. Paths are real and absolute. */
export interface Launch {
  readonly repo: string;
  readonly mountPoint: string;
  /** Command-line flags, which override the settings. */
  readonly autoPush?: boolean;
  readonly autoCommit?: boolean;
  readonly quietMs?: number;
}

/** What the daemon sends back over Node's IPC channel. After `serving` or `failed`, it disconnects. */
export type LaunchReport =
  | { readonly type: 'progress'; readonly text: string }
  | { readonly type: 'serving'; readonly state: HiveState }
  | { readonly type: 'failed'; readonly message: string };
