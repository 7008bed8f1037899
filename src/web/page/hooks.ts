import { useEffect, useRef, useState } from 'preact/hooks';
import type { HiveState } from '../../protocol/state.ts';
import { pollState, type LiveState } from '../../view/poll-state.ts';
import type { Loader } from '../../view/loader.ts';
import { AGE_STEP_MS } from '../../view/format.ts';
import { callDaemon } from './control-client.ts';

/** Stops polling while the tab is hidden: browsers allow six connections per host across all tabs. */
export function useLiveState(initialState: HiveState): LiveState {
  const [live, setLive] = useState<LiveState>({ state: initialState, connectionError: null });
  const isHidden = useEventValue(document, 'visibilitychange', () => document.hidden);
  useEffect(() => {
    const abortController = new AbortController();
    if (!isHidden) void pollState(callDaemon, live, setLive, abortController.signal);
    return () => abortController.abort();
  }, [isHidden]);
  return live;
}

export function useNow(): number {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick(Date.now()), AGE_STEP_MS);
    return () => clearInterval(timer);
  }, []);
  return Date.now();
}

/** Returns the result of `getValue`, re-evaluated whenever `target` emits `event`. */
export function useEventValue<T>(target: EventTarget, event: string, getValue: () => T): T {
  const [value, setValue] = useState(getValue);
  useEffect(() => {
    const update = (): void => setValue(getValue());
    target.addEventListener(event, update);
    update();
    return () => target.removeEventListener(event, update);
  }, []);
  return value;
}

/** Returns the value loaded for `cacheKey`, or undefined before the first load. Reloads whenever `state` changes. */
export function useLoader<T>(
  cacheKey: string,
  state: HiveState,
  createLoader: (onValue: (value: T) => void) => Loader,
): T | undefined {
  const [entry, setEntry] = useState<{ cacheKey: string; value: T }>();
  const loader = useRef<Loader | undefined>(undefined);
  useEffect(() => loader.current?.refresh(), [state]);
  useEffect(() => {
    loader.current = createLoader((value) => setEntry({ cacheKey, value }));
    return loader.current.stop;
  }, [cacheKey]);
  return entry?.cacheKey === cacheKey ? entry.value : undefined;
}
