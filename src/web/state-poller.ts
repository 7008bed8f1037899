import { EventEmitter, once } from 'node:events';
import { UserError } from '../core/errors.ts';
import type { HiveState } from '../protocol/state.ts';
import type { ControlClient } from '../view/control-client.ts';
import { pollState, type LiveState } from '../view/poll-state.ts';

export type StatePoller = (afterRevision: number | undefined, signal: AbortSignal) => Promise<HiveState>;

/** Serves the `state` requests of all browser clients from a single long poll of the daemon. */
export function startStatePoller(
  callDaemon: ControlClient,
  initialState: HiveState,
  stopSignal: AbortSignal,
): StatePoller {
  const changes = new EventEmitter().setMaxListeners(0);
  let live: LiveState = { state: initialState, connectionError: null };
  const handleChange = (next: LiveState): void => {
    live = next;
    changes.emit('change');
  };
  void pollState(callDaemon, live, handleChange, stopSignal);

  return async (afterRevision, signal) => {
    if (live.connectionError === null && live.state.revision === afterRevision)
      await once(changes, 'change', { signal });
    if (live.connectionError !== null) throw new UserError(live.connectionError);
    return live.state;
  };
}
