import { type ItemsByPane, PANE_IDS, type PaneId } from '../view/items.ts';

export interface Size {
  readonly columns: number;
  readonly rows: number;
}

/**
 * The geometry of a frame with `lineCount` content lines. With `sharesTop`, its top border is also the
 * previous frame's bottom border.
 */
export interface Slot {
  readonly id: PaneId | 'preview';
  readonly width: number;
  readonly lineCount: number;
  readonly sharesTop: boolean;
  readonly sharesBottom: boolean;
}

/** Total width of a frame's side borders and padding. */
export const FRAME_COLUMNS = 4;

const TWO_COLUMN_MIN_WIDTH = 120;
const MAX_LEFT_COLUMN_WIDTH = 96;
/** With fewer rows per frame, adjacent frames share a border. */
const MIN_ROWS_PER_SEPARATE_FRAME = 6;
/** No pane exceeds this line count until every pane has reached it or its requested count. */
const FIRST_PASS_MAX_LINES = 8;

/** Returns the slots that fill `size`, grouped by column. */
export function computeLayout(size: Size, items: ItemsByPane, focus: PaneId): Slot[][] {
  const { columns, rows } = size;
  const getRequestedLineCount = (id: Slot['id']): number => (id === 'preview' ? 0 : items[id].length);
  const stackSlots = (ids: readonly Slot['id'][], width: number, flexId: Slot['id']): Slot[] => {
    const sharesBorders = rows < ids.length * MIN_ROWS_PER_SEPARATE_FRAME;
    const availableLineCount = rows - (sharesBorders ? ids.length + 1 : ids.length * 2);
    const lineCounts = allocateLines(
      availableLineCount,
      ids.map(getRequestedLineCount),
      ids.indexOf(focus),
      ids.indexOf(flexId),
    );
    return ids.map((id, index) => ({
      id,
      width,
      lineCount: lineCounts[index]!,
      sharesTop: sharesBorders && index > 0,
      sharesBottom: sharesBorders && index < ids.length - 1,
    }));
  };

  if (rows < PANE_IDS.length * 2 + 1) return [[createFullSlot(focus, size)]];
  if (columns < TWO_COLUMN_MIN_WIDTH) return [stackSlots(PANE_IDS, columns, 'activity')];

  const leftWidth = Math.min(Math.floor(columns * 0.48), MAX_LEFT_COLUMN_WIDTH);
  const activityRowCount = Math.floor(rows * 0.45);
  return [
    stackSlots(
      PANE_IDS.filter((id) => id !== 'activity'),
      leftWidth,
      'files',
    ),
    [
      createFullSlot('activity', { columns: columns - leftWidth, rows: activityRowCount }),
      createFullSlot('preview', { columns: columns - leftWidth, rows: rows - activityRowCount }),
    ],
  ];
}

export function createFullSlot(id: Slot['id'], { columns, rows }: Size): Slot {
  return { id, width: columns, lineCount: Math.max(1, rows - 2), sharesTop: false, sharesBottom: false };
}

/** Returns the scroll offset that centres `index` in a viewport of `lineCount` lines. */
export function getFirstVisibleIndex(index: number, itemCount: number, lineCount: number): number {
  return Math.max(0, Math.min(index - Math.floor(lineCount / 2), itemCount - lineCount));
}

/** Allocates lines round-robin, with double weight for `focusIndex` and `flexIndex`. `flexIndex` gets the remainder. */
function allocateLines(
  availableLineCount: number,
  requestedLineCounts: readonly number[],
  focusIndex: number,
  flexIndex: number,
): number[] {
  // A minimum height for every pane keeps the layout stable as items are added and removed.
  const minLineCount = Math.max(1, Math.floor(availableLineCount / requestedLineCounts.length / 2));
  const lineCounts = requestedLineCounts.map(() => minLineCount);
  const allocationOrder = [focusIndex, flexIndex, ...requestedLineCounts.keys()].filter(
    (paneIndex) => paneIndex >= 0,
  );
  let remainingLineCount = availableLineCount - minLineCount * requestedLineCounts.length;
  for (const maxLineCount of [FIRST_PASS_MAX_LINES, Infinity]) {
    const canGrow = (paneIndex: number): boolean =>
      remainingLineCount > 0 &&
      (paneIndex === flexIndex || lineCounts[paneIndex]! < requestedLineCounts[paneIndex]!) &&
      lineCounts[paneIndex]! < maxLineCount;
    while (allocationOrder.some(canGrow)) {
      for (const paneIndex of allocationOrder) {
        if (!canGrow(paneIndex)) continue;
        lineCounts[paneIndex]!++;
        remainingLineCount--;
      }
    }
  }
  return lineCounts;
}
