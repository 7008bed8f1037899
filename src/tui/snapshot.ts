import type { HiveState } from '../protocol/state.ts';
import { formatBanner, formatRepoLocation, formatSettings, formatCommitStatus } from '../view/header.ts';
import { buildItems, PANE_IDS } from '../view/items.ts';
import { PANES, formatPaneCount } from '../view/panes.ts';
import { formatRow } from '../view/rows.ts';
import { type Line, getPlainText } from '../view/span.ts';
import { alignColumns } from './table.ts';

const MAX_EVENT_COUNT = 40;

/** Formats the panes as plain text with untruncated rows, for non-interactive output. */
export function formatSnapshot(state: HiveState, now: number, caption?: string): string {
  const live = { state, connectionError: null };
  const items = buildItems(state);
  const header = [formatRepoLocation(state), formatSettings(state), formatCommitStatus(live)]
    .map(getPlainText)
    .filter(Boolean)
    .join('  ');
  const panes = PANE_IDS.map((pane) => {
    const paneItems = pane === 'activity' ? items[pane].slice(0, MAX_EVENT_COUNT) : items[pane];
    const rows: Line[] = alignColumns(paneItems.map((item) => formatRow(item, now)));
    const title = [PANES[pane].title, formatPaneCount(pane, paneItems)].filter(Boolean).join(' · ');
    const body = rows.length > 0 ? rows.map(getPlainText) : [PANES[pane].emptyMessage];
    return [title, ...body.map((row) => `  ${row}`.trimEnd())].join('\n');
  });
  const top = [header, caption, getPlainText(formatBanner(live) ?? [])].filter(Boolean).join('\n');
  return `${[top, ...panes].join('\n\n')}\n`;
}
