/** @jsxImportSource preact */
import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { HiveState } from '../../protocol/state.ts';
import { type BodySource, watchBody } from '../../view/body.ts';
import { type Line, getPlainText } from '../../view/span.ts';
import { callDaemon } from './control-client.ts';
import { useLoader } from './hooks.ts';

/** Renders a live diff or console. A console auto-scrolls while its scroll position is at the bottom. */
export function Body({ source, state }: { source: BodySource; state: HiveState }): VNode {
  const lines = useLoader<readonly Line[]>(JSON.stringify(source), state, (onLines) =>
    watchBody(callDaemon, source, onLines),
  );
  const container = useRef<HTMLDivElement | null>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if ('lease' in source && isAtEnd.current) container.current!.scrollTop = container.current!.scrollHeight;
  }, [lines]);
  const rows = useMemo(
    () => lines?.map((line) => <div class={line[0]?.tone}>{getPlainText(line)}</div>),
    [lines],
  );

  return (
    <div
      ref={container}
      class="scroll"
      tabIndex={0}
      role="region"
      aria-label={'lease' in source ? 'Console' : 'Diff'}
      onScroll={({ currentTarget: { scrollTop, clientHeight, scrollHeight } }) =>
        (isAtEnd.current = scrollTop + clientHeight >= scrollHeight - 4)
      }
    >
      <div class="lines">{rows}</div>
    </div>
  );
}
