import { computeHunks, type Hunk, splitHunkByLine } from './hunks.ts';
import { splitLines } from './text.ts';

/** A segment of a three-way merge: merged text, or both sides of a conflict. */
export type Region = string | { readonly theirs: string; readonly ours: string };

interface SidedHunk extends Hunk {
  readonly side: 'theirs' | 'ours';
}

export function computeRegions(baseText: string, theirText: string, ourText: string): Region[] {
  const [base, theirs, ours] = normalizeLineEndings([baseText, theirText, ourText]).map(splitLines) as [
    string[],
    string[],
    string[],
  ];
  const hunks = [
    ...computeHunks(base, theirs)
      .flatMap(splitHunkByLine)
      .map((hunk): SidedHunk => ({ ...hunk, side: 'theirs' })),
    ...computeHunks(base, ours)
      .flatMap(splitHunkByLine)
      .map((hunk): SidedHunk => ({ ...hunk, side: 'ours' })),
  ].sort((a, b) => a.start - b.start || a.end - b.end);

  const regions: Region[] = [];
  let baseIndex = 0;
  for (const group of groupOverlappingHunks(base, hunks)) {
    const start = group[0]!.start;
    const end = group.reduce((maxEnd, hunk) => Math.max(maxEnd, hunk.end), start);
    const [first, second] = (['theirs', 'ours'] as const).map((side) => {
      const sideHunks = group.filter((hunk) => hunk.side === side);
      return sideHunks.length > 0 ? applyHunks(base, start, end, sideHunks) : undefined;
    });
    const isConflict = first !== undefined && second !== undefined && first !== second;
    regions.push(
      base.slice(baseIndex, start).join(''),
      isConflict ? { theirs: first, ours: second } : (first ?? second)!,
    );
    baseIndex = end;
  }
  regions.push(base.slice(baseIndex).join(''));
  return regions;
}

/** Groups the hunks that cannot be applied independently. */
function groupOverlappingHunks(base: readonly string[], hunks: readonly SidedHunk[]): SidedHunk[][] {
  const groups: SidedHunk[][] = [];
  let last: Partial<Record<SidedHunk['side'], Hunk>> = {};
  for (const hunk of hunks) {
    const otherSideHunk = last[hunk.side === 'ours' ? 'theirs' : 'ours'];
    if (otherSideHunk && areHunksOverlapping(base, otherSideHunk, hunk)) {
      groups.at(-1)!.push(hunk);
    } else {
      groups.push([hunk]);
      last = {};
    }
    last[hunk.side] = hunk;
  }
  return groups;
}

/** Requires `first.start <= second.start`. Adjacent hunks overlap only if applying both could corrupt the text. */
function areHunksOverlapping(base: readonly string[], first: Hunk, second: Hunk): boolean {
  if (first.end !== second.start) return first.end > second.start;
  const isInsert = second.start === second.end;
  if (isInsert && (first.start === first.end || first.continues)) return true;
  if (first.lines.at(-1)?.endsWith('\n') === false || second.lines[0]?.startsWith('\xef\xbb\xbf'))
    return true;
  // A line added or removed by both sides may be one edit that the two diffs aligned differently.
  const growth = [first, second].map((hunk) => hunk.lines.length - (hunk.end - hunk.start));
  return (
    (growth.some((lines) => lines > 0) && hasCommonLine(first.lines, second.lines)) ||
    (growth.some((lines) => lines < 0) &&
      hasCommonLine(base.slice(first.start, first.end), base.slice(second.start, second.end)))
  );
}

function hasCommonLine(a: readonly string[], b: readonly string[]): boolean {
  const lines = new Set(a);
  return b.some((line) => lines.has(line));
}

function applyHunks(base: readonly string[], start: number, end: number, hunks: readonly Hunk[]): string {
  let text = '';
  let baseIndex = start;
  for (const hunk of hunks) {
    text += base.slice(baseIndex, hunk.start).join('') + hunk.lines.join('');
    baseIndex = hunk.end;
  }
  return text + base.slice(baseIndex, end).join('');
}

/** If one side converted all line endings, converts the other `texts` too, so that only content edits differ. */
function normalizeLineEndings(texts: readonly string[]): readonly string[] {
  const endings = texts.map(detectLineEnding);
  const [base, ...sides] = endings;
  const converted = sides.find((ending) => ending !== base && ending !== 'none');
  if (!converted || base === 'none' || endings.includes('mixed')) return texts;
  return texts.map((text, index) =>
    endings[index] === converted ? text : text.replace(/\r?\n/g, converted),
  );
}

function detectLineEnding(text: string): '\n' | '\r\n' | 'mixed' | 'none' {
  const hasBareLf = /(?<!\r)\n/.test(text);
  if (text.includes('\r\n')) return hasBareLf ? 'mixed' : '\r\n';
  return hasBareLf ? '\n' : 'none';
}
