import type { ControlArgs, ControlOp, ControlResults } from '../protocol/control.ts';

/** Sends a control request to the daemon: through the mount in the TUI, over HTTP in the browser. */
export type ControlClient = <Op extends ControlOp>(
  op: Op,
  args: ControlArgs<Op>,
  signal: AbortSignal,
) => Promise<ControlResults[Op]>;
