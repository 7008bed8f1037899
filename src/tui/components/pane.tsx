import type { ReactElement } from 'react';
import { PANE_IDS, type PaneId } from '../../view/items.ts';
import { PANES, formatPaneCount } from '../../view/panes.ts';
import { formatRow } from '../../view/rows.ts';
import { createSpan } from '../../view/span.ts';
import { getFirstVisibleIndex, FRAME_COLUMNS, type Slot } from '../layout.ts';
import type { Selection } from '../selection.ts';
import { type ColumnOptions, formatTable } from '../table.ts';
import { Frame } from './frame.tsx';

const COLUMN_OPTIONS: Partial<Record<PaneId, Omit<ColumnOptions, 'flexColumnIndex'>>> = {
  files: { pathColumnIndex: 1, minWidths: [5] },
  activity: { minWidths: [0, 8] },
};

interface Props {
  readonly id: PaneId;
  readonly slot: Slot;
  readonly selection: Selection;
  readonly isFocused: boolean;
}

export function Pane({ id, slot, selection, isFocused }: Props): ReactElement {
  const { title, emptyMessage, flexColumnIndex } = PANES[id];
  const items = selection.items[id];
  const index = selection.getCursorIndex(id);
  const firstIndex = getFirstVisibleIndex(index, items.length, slot.lineCount);
  const rows = items
    .slice(firstIndex, firstIndex + slot.lineCount)
    .map((item) => formatRow(item, Date.now()));
  const countLabel = formatPaneCount(id, items);
  const lines =
    items.length > 0
      ? formatTable(rows, slot.width - FRAME_COLUMNS, {
          flexColumnIndex,
          ...COLUMN_OPTIONS[id],
        })
      : [[createSpan(selection.filter ? 'Nothing matches the filter.' : emptyMessage, 'muted')]];

  return (
    <Frame
      slot={slot}
      title={[
        createSpan(`${PANE_IDS.indexOf(id) + 1} `, 'muted'),
        createSpan(title, isFocused ? 'success' : 'strong'),
        createSpan(countLabel && ` · ${countLabel}`, 'muted'),
      ]}
      positionLabel={items.length > slot.lineCount ? `${index + 1} of ${items.length}` : ''}
      isFocused={isFocused}
      lines={lines}
      selectedIndex={isFocused && items.length > 0 ? index - firstIndex : undefined}
    />
  );
}
