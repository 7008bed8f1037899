import { diffArrays } from 'diff';

/** Lines `start` to `end` of the old text become `lines`, which begin at `newStart` in the new text. */
export interface Hunk {
  readonly start: number;
  readonly end: number;
  readonly newStart: number;
  readonly lines: readonly string[];
  /** Set when this is one line of a block, and more of the block follows. */
  readonly continues?: boolean;
}

// A diff takes O(lines * edits) time. Only edits of lines present in both texts count toward these limits.
const MAX_EDITS = 2000;
const MAX_STEPS = 50_000_000;
/** A longer block that keeps its length is more likely a rewrite than edits of single lines. */
const MAX_SPLIT_LINES = 100;

/** Returns the edit length at which diffing aborts. It is not time-based, so all machines get the same result. */
export function getMaxEditLength(before: readonly string[], after: readonly string[]): number {
  const unmatchedCount = countMissing(before, new Set(after)) + countMissing(after, new Set(before));
  return (
    unmatchedCount +
    Math.min(MAX_EDITS, Math.ceil(MAX_STEPS / (before.length + after.length - unmatchedCount + 1)))
  );
}

function countMissing(lines: readonly string[], other: ReadonlySet<string>): number {
  return lines.reduce((count, line) => (other.has(line) ? count : count + 1), 0);
}

/**
 * Returns the ordered hunks from `before` to `after`. Above `getMaxEditLength`, everything between the common
 * prefix and suffix is one hunk.
 */
export function computeHunks(before: readonly string[], after: readonly string[]): Hunk[] {
  const minLength = Math.min(before.length, after.length);
  let prefixLength = 0;
  while (prefixLength < minLength && before[prefixLength] === after[prefixLength]) prefixLength++;
  let suffixLength = 0;
  while (
    prefixLength + suffixLength < minLength &&
    before.at(-1 - suffixLength) === after.at(-1 - suffixLength)
  )
    suffixLength++;
  const from = before.slice(prefixLength, before.length - suffixLength);
  const to = after.slice(prefixLength, after.length - suffixLength);
  const parts = diffArrays(from, to, { maxEditLength: getMaxEditLength(from, to) });
  if (!parts)
    return [{ start: prefixLength, end: prefixLength + from.length, newStart: prefixLength, lines: to }];

  const hunks: Hunk[] = [];
  let [start, end, newStart, newEnd] = [prefixLength, prefixLength, prefixLength, prefixLength];
  parts.forEach((part, index) => {
    if (!part.added) end += part.count;
    if (!part.removed) newEnd += part.count;
    const next = parts[index + 1];
    if (part.added || part.removed) {
      if (next?.added || next?.removed) return;
      hunks.push({ start, end, newStart, lines: after.slice(newStart, newEnd) });
    }
    [start, newStart] = [end, newEnd];
  });
  return hunks;
}

/** Splits an equal-length replacement into one hunk per line, so that edits common to both sides can match. */
export function splitHunkByLine(hunk: Hunk): Hunk[] {
  if (hunk.lines.length !== hunk.end - hunk.start || hunk.lines.length > MAX_SPLIT_LINES) return [hunk];
  return hunk.lines.map((line, index) => ({
    start: hunk.start + index,
    end: hunk.start + index + 1,
    newStart: hunk.newStart + index,
    lines: [line],
    continues: index < hunk.lines.length - 1,
  }));
}
