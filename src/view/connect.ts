import { callDaemon } from '../control/client.ts';
import type { HiveState } from '../protocol/state.ts';
import type { ControlClient } from './control-client.ts';

export async function connectToDaemon(
  mount: string,
): Promise<{ callDaemon: ControlClient; state: HiveState }> {
  // Views are long-running, and a working directory inside the mount would become invalid after a remount.
  process.chdir('/');
  return {
    callDaemon: (op, args, signal) => callDaemon(mount, op, args, signal),
    state: await callDaemon(mount, 'state', {}),
  };
}
