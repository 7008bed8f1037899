/** @jsxImportSource preact */
import type { VNode } from 'preact';
import type { Item, PaneId } from '../../view/items.ts';
import { PANES, formatPaneCount } from '../../view/panes.ts';
import { formatRow } from '../../view/rows.ts';
import { getPlainText } from '../../view/span.ts';
import { handleListKey } from './keyboard.ts';
import { formatRouteHash, type Route } from './route.ts';
import { Spans } from './spans.tsx';

const MAX_ROWS = 200;

interface Props {
  readonly id: PaneId;
  readonly items: readonly Item[];
  readonly route: Route;
  readonly now: number;
}

export function Panel({ id, items, route, now }: Props): VNode {
  const { title, emptyMessage } = PANES[id];
  return (
    <section class={`panel ${id}`} aria-label={title}>
      <h2>
        {title} <span class="muted">{formatPaneCount(id, items)}</span>
      </h2>
      {items.length === 0 && <p class="empty">{emptyMessage}</p>}
      <div class="rows" onKeyDown={handleListKey}>
        {items.slice(0, MAX_ROWS).map((item, index) => (
          <a
            key={item.key}
            class="row"
            href={formatRouteHash({ item: item.key })}
            aria-current={item.key === route.item}
            tabIndex={index === 0 ? 0 : -1}
          >
            {formatRow(item, now).map((cell) => (
              <span title={getPlainText(cell)}>
                <Spans line={cell} />
              </span>
            ))}
          </a>
        ))}
      </div>
      {items.length > MAX_ROWS && <p class="empty">and {items.length - MAX_ROWS} more</p>}
    </section>
  );
}
