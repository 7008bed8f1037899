import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { type Line, createSpan, type Span, getPlainText } from '../view/span.ts';

/** Fast path for text with one column per code unit: ASCII, box drawing and the TUI's symbols. */
const SINGLE_WIDTH_TEXT = /^[ -~─-╿·●✓↑↓…⬢]*$/;
const segmenter = new Intl.Segmenter();

export function measureLine(line: Line): number {
  return line.reduce((total, { text }) => total + measureText(text), 0);
}

export function createPadding(width: number): Span {
  return { text: ' '.repeat(Math.max(0, width)), tone: 'plain' };
}

/** Truncates `line` to at most `width` columns, with an ellipsis at `side`. Use 'start' for paths. */
export function truncateLine(line: Line, width: number, side: 'start' | 'end' = 'end'): Line {
  if (measureLine(line) <= width) return line;
  if (width <= 0) return [];
  const orient = <T>(list: readonly T[]): readonly T[] => (side === 'end' ? list : list.toReversed());
  const spans: Span[] = [];
  let remainingWidth = width - 1;
  for (const { text, tone } of orient(line)) {
    const graphemes = orient(splitGraphemes(text));
    let count = 0;
    while (count < graphemes.length && measureText(graphemes[count]!) <= remainingWidth)
      remainingWidth -= measureText(graphemes[count++]!);
    const isTruncated = count < graphemes.length;
    spans.push({ text: orient([...graphemes.slice(0, count), isTruncated ? '…' : '']).join(''), tone });
    if (isTruncated) break;
  }
  return orient(spans);
}

/** Truncates or pads `line` to exactly `width` columns. */
export function fitLine(line: Line, width: number, side?: 'start' | 'end'): Line {
  const truncated = truncateLine(line, width, side);
  return [...truncated, createPadding(width - measureLine(truncated))];
}

/** Aligns `left` and `right` to the two ends of `width` columns. `left` is truncated first. */
export function justifyLine(left: Line, right: Line, width: number): Line {
  const end = truncateLine(right, width);
  return [
    ...fitLine(left, width - measureLine(end) - 1),
    createPadding(measureLine(end) < width ? 1 : 0),
    ...end,
  ];
}

/** Wraps `line` to `width` columns, at spaces where possible. */
export function wrapLine(line: Line, width: number): Line[] {
  if (measureLine(line) <= width) return [line];
  // wrap-ansi normalizes to NFC. Normalize first, so that the offsets match.
  const spans = line.map(({ text, tone }) => ({ text: text.normalize(), tone }));
  const plainText = getPlainText(spans);
  let end = 0;
  return wrapAnsi(plainText, Math.max(2, width), { hard: true })
    .split('\n')
    .map((row) => {
      const start = plainText.indexOf(row, end);
      if (start < 0) return [createSpan(row)];
      end = start + row.length;
      return sliceLine(spans, start, end);
    });
}

/** Removes the first `count` graphemes, for horizontal scrolling. */
export function dropLeadingGraphemes(line: Line, count: number): Line {
  return count === 0
    ? line
    : sliceLine(line, splitGraphemes(getPlainText(line)).slice(0, count).join('').length, Infinity);
}

/** Ink allocates a column to a zero-width grapheme, but terminals do not. */
export function stripZeroWidth(text: string): string {
  if (SINGLE_WIDTH_TEXT.test(text)) return text;
  return splitGraphemes(text)
    .filter((grapheme) => measureText(grapheme) > 0)
    .join('');
}

export function splitGraphemes(text: string): string[] {
  return SINGLE_WIDTH_TEXT.test(text)
    ? [...text]
    : Array.from(segmenter.segment(text), ({ segment }) => segment);
}

function sliceLine(line: Line, start: number, end: number): Line {
  let offset = 0;
  return line.map(({ text, tone }) => {
    const part = text.slice(Math.max(0, start - offset), Math.max(0, end - offset));
    offset += text.length;
    return { text: part, tone };
  });
}

function measureText(text: string): number {
  return SINGLE_WIDTH_TEXT.test(text) ? text.length : stringWidth(text);
}
