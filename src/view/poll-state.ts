import { getErrorMessage } from '../core/errors.ts';
import type { HiveState } from '../protocol/state.ts';
import type { ControlClient } from './control-client.ts';
import { sleep } from './sleep.ts';

const POLL_INTERVAL_MS = 200;
const RETRY_DELAY_MS = 1000;

export interface LiveState {
  /** The most recently received state. */
  readonly state: HiveState;
  /** The error message of the last poll, or null if it succeeded. */
  readonly connectionError: string | null;
}

/**
 * Long-polls the daemon and calls `onChange`, at most once per POLL_INTERVAL_MS, until `signal` aborts.
 * Retries across a remount.
 */
export async function pollState(
  callDaemon: ControlClient,
  initial: LiveState,
  onChange: (live: LiveState) => void,
  signal: AbortSignal,
): Promise<void> {
  let live = initial;
  while (!signal.aborted) {
    const previous = live;
    try {
      // After an error, omit `after` to get an immediate response: the revision may be unchanged.
      const args = live.connectionError === null ? { after: live.state.revision } : {};
      live = { state: await callDaemon('state', args, signal), connectionError: null };
    } catch (error) {
      if (live.connectionError !== getErrorMessage(error))
        live = { state: live.state, connectionError: getErrorMessage(error) };
    }
    if (live !== previous && !signal.aborted) onChange(live);
    await sleep(live.connectionError === null ? POLL_INTERVAL_MS : RETRY_DELAY_MS, signal);
  }
}
