import { getItemTitle } from '../view/properties.ts';
import { type Line, createSpan, type Span } from '../view/span.ts';
import { FRAME_COLUMNS, type Slot } from './layout.ts';
import type { Session } from './session.ts';
import { formatTable } from './table.ts';

/** Returns the content of the pager or preview: the current item's details, or the key help if there is no item. */
export function buildPage(session: Session, slot: Slot): { title: Span; lines: readonly Line[] } {
  const width = slot.width - FRAME_COLUMNS;
  const { item } = session;
  if (item) return { title: getItemTitle(item), lines: session.detail.formatLines(width, Date.now()) };
  const rows = session.bindings.map(({ keys, help }) => [
    [createSpan(keys.join(' '), 'accent')],
    [createSpan(help)],
  ]);
  return { title: createSpan('Keys'), lines: formatTable(rows, width, { flexColumnIndex: 1 }) };
}
