import type { Line } from '../view/span.ts';
import { createPadding, fitLine, measureLine } from './text.ts';

const COLUMN_GAP = 2;
/** At or below this width, the flex column no longer shrinks before the other columns. */
const MIN_FLEX_COLUMN_WIDTH = 16;

type Rows = readonly (readonly Line[])[];

export interface ColumnOptions {
  /** The column that receives the unused width and is truncated first. */
  readonly flexColumnIndex: number;
  /** The column of paths, which is truncated at the start. */
  readonly pathColumnIndex?: number;
  /** Minimum width by column index. Keeps the layout stable as rows change. */
  readonly minWidths?: readonly number[];
}

/** Formats each of `rows` as a line of exactly `width` columns. */
export function formatTable(
  rows: Rows,
  width: number,
  { flexColumnIndex, pathColumnIndex, minWidths }: ColumnOptions,
): Line[] {
  const widths = measureColumnWidths(rows).map((contentWidth, columnIndex) =>
    Math.min(width, Math.max(contentWidth, minWidths?.[columnIndex] ?? 0)),
  );
  const getRemainingWidth = (): number =>
    widths.reduce((remaining, used) => remaining - used - COLUMN_GAP, width + COLUMN_GAP);
  widths[flexColumnIndex] = Math.max(
    widths[flexColumnIndex]! + getRemainingWidth(),
    Math.min(widths[flexColumnIndex]!, MIN_FLEX_COLUMN_WIDTH),
  );
  while (getRemainingWidth() < 0 && Math.max(...widths) > 0) widths[widths.indexOf(Math.max(...widths))]!--;
  return alignColumns(rows, widths, pathColumnIndex);
}

export function alignColumns(
  rows: Rows,
  widths = measureColumnWidths(rows),
  pathColumnIndex?: number,
): Line[] {
  return rows.map((row) =>
    row.flatMap((cell, columnIndex) => [
      createPadding(columnIndex === 0 ? 0 : COLUMN_GAP),
      ...fitLine(cell, widths[columnIndex]!, columnIndex === pathColumnIndex ? 'start' : 'end'),
    ]),
  );
}

function measureColumnWidths(rows: Rows): number[] {
  return (rows[0] ?? []).map((_, columnIndex) =>
    rows.reduce((maxWidth, row) => Math.max(maxWidth, measureLine(row[columnIndex]!)), 0),
  );
}
