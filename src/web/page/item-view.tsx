/** @jsxImportSource preact */
import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { HiveState } from '../../protocol/state.ts';
import { getBodySource } from '../../view/body.ts';
import { getItemProperties, getItemTitle } from '../../view/properties.ts';
import type { Item } from '../../view/items.ts';
import { Body } from './body.tsx';
import { Spans } from './spans.tsx';

interface Props {
  readonly item: Item | undefined;
  readonly state: HiveState;
  readonly now: number;
}

/** Keeps rendering the last `item` after it is removed from the state, as short-lived locks are. */
export function ItemView({ item, state, now }: Props): VNode {
  const lastItem = useRef(item);
  const displayedItem = (lastItem.current = item ?? lastItem.current);
  if (!displayedItem) return <p class="hint">That item no longer exists. Select another row, or a file.</p>;
  const source = getBodySource(displayedItem);
  return (
    <>
      <div class="title">
        <h2>{getItemTitle(displayedItem).text}</h2>
        <p class="muted">{item ? '' : 'no longer listed'}</p>
      </div>
      <dl>
        {getItemProperties(displayedItem, now).map(([label, value]) => (
          <>
            <dt>{label}</dt>
            <dd>
              <Spans line={value} />
            </dd>
          </>
        ))}
      </dl>
      {source && <Body source={source} state={state} />}
    </>
  );
}
