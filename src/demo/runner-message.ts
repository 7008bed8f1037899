/** A message from the `demo-runner` process to `hive demo`, sent over Node's IPC channel. */
export type RunnerMessage =
  | { readonly type: 'progress'; readonly text: string }
  | { readonly type: 'ready'; readonly mount: string }
  /** The agents have completed the first round of the script. */
  | { readonly type: 'first-round-completed' }
  | { readonly type: 'failed'; readonly message: string };
