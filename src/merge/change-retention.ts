import type { Content } from '../core/version.ts';
import { computeHunks, type Hunk, splitHunkByLine } from './hunks.ts';
import { decodeText, hasSameBytes, hasSameContent } from './text.ts';

export type ChangeRetention = 'all' | 'some' | 'none';

/** A hunk of the diff from `after` to `later`, with its added lines and words indexed. */
interface LaterHunk extends Hunk {
  readonly addedLines: ReadonlySet<string>;
  readonly words: ReadonlySet<string>;
}

const WORDS = /[\w\x80-\xff]+/g;

/**
 * Returns how much of the change from `before` to `after` is retained in `later`. A line that was edited further,
 * reformatted or moved counts as retained. A third version of a binary file cannot be compared, and gives `some`.
 */
export function measureChangeRetention(
  before: Content | null,
  after: Content | null,
  later: Content | null,
): ChangeRetention {
  if (hasSameContent(before, after) || hasSameContent(after, later)) return 'all';
  if (hasSameContent(before, later) || !later) return 'none';
  if (!after) return hasSameBytes(before, later) ? 'none' : 'some';
  const retained = hasSameBytes(before, after) ? [] : checkBytesRetained(before, after, later);
  if (before && before.mode !== after.mode) retained.push(later.mode !== before.mode);
  if (!retained.includes(false)) return 'all';
  return retained.includes(true) ? 'some' : 'none';
}

/** Returns, for each part of the change, whether `later` retains it. */
function checkBytesRetained(before: Content | null, after: Content, later: Content): boolean[] {
  if (hasSameBytes(after, later)) return [true];
  if (hasSameBytes(before, later)) return [false];
  const [old, changed, latest] = [before, after, later].map((content) => decodeText(content)?.split(/\r?\n/));
  return old && changed && latest ? checkLinesRetained(old, changed, latest) : [true, false];
}

function checkLinesRetained(before: string[], after: string[], later: string[]): boolean[] {
  const edits = computeHunks(after, later).map((hunk): LaterHunk => ({
    ...hunk,
    addedLines: new Set(hunk.lines),
    words: new Set(extractWords(hunk.lines.join(' '))),
  }));
  const editByLineIndex = new Array<LaterHunk | undefined>(after.length);
  for (const edit of edits) editByLineIndex.fill(edit, edit.start, edit.end);
  const [countInBefore, countInAfter, countInLater] = [
    createLineCounter(before),
    createLineCounter(after),
    createLineCounter(later),
  ];

  const retained: boolean[] = [];
  let first = 0;
  for (const change of computeHunks(before, after).flatMap(splitHunkByLine)) {
    while (first < edits.length && edits[first]!.end < change.newStart) first++;
    let last = first;
    while (last < edits.length && edits[last]!.start <= change.newStart + change.lines.length) last++;
    const isAddedNearby = createAddedLineMatcher(edits.slice(first, last));

    const removed = before.slice(change.start, change.end);
    // Blank and punctuation-only lines match by coincidence, so they count only if the hunk has no other lines.
    const hasWords = [...removed, ...change.lines].some((line) => extractWords(line).length > 0);
    const isSignificant = (line: string): boolean => !hasWords || extractWords(line).length > 0;

    const removalsRetained = removed.filter(isSignificant).map((line) => !isAddedNearby(line));
    const isUndone = removalsRetained.includes(false);
    for (const isRetained of removalsRetained) retained.push(isRetained);
    change.lines.forEach((line, index) => {
      if (!isSignificant(line)) return;
      const edit = editByLineIndex[change.newStart + index];
      const isMoved = countInAfter(line) > countInBefore(line) && countInLater(line) >= countInAfter(line);
      retained.push(!edit || isMoved || (!isUndone && isReworded(line, edit)));
    });
  }
  return retained;
}

function createAddedLineMatcher(edits: readonly LaterHunk[]): (line: string) => boolean {
  // The first and last of `edits` may be large and shared with other hunks, so their sets are not copied.
  const inner = new Set(edits.slice(1, -1).flatMap((edit) => edit.lines));
  return (line) => inner.has(line) || [edits[0], edits.at(-1)].some((edit) => edit?.addedLines.has(line));
}

/** Returns true if `edit`, which replaced `line`, contains at least half of its words. */
function isReworded(line: string, edit: LaterHunk): boolean {
  const words = extractWords(line);
  return edit.lines.length > 0 && 2 * words.filter((word) => edit.words.has(word)).length >= words.length;
}

function extractWords(text: string): string[] {
  return text.match(WORDS) ?? [];
}

function createLineCounter(lines: readonly string[]): (line: string) => number {
  const counts = new Map<string, number>();
  for (const line of lines) counts.set(line, (counts.get(line) ?? 0) + 1);
  return (line) => counts.get(line) ?? 0;
}
