import { isPackageLockFile } from '../core/lock-files.ts';
import { type Path, pathFromText } from '../core/path.ts';
import type { Content } from '../core/version.ts';
import { computeRegions, type Region } from './regions.ts';
import { decodeText, hasSameBytes, hasSameContent } from './text.ts';

/**
 * Three-way merge of `theirs` (the earlier save) and `ours`. Text merges by line, within the limits of
 * `decodeText`. A side that reorders more lines than `getMaxEditLength` allows is one hunk, from its first edited
 * line to its last.
 */
export function mergeContent(
  path: Path,
  base: Content | null,
  theirs: Content | null,
  ours: Content | null,
): { merged: Content | null } | 'overlap' {
  if (hasSameContent(base, theirs)) return { merged: ours };
  if (hasSameContent(base, ours) || hasSameContent(theirs, ours)) return { merged: theirs };
  if (!theirs || !ours || [base, theirs, ours].some((side) => side?.mode === '120000')) return 'overlap';
  const bytes = mergeBytes(path, base, theirs, ours);
  const mode = theirs.mode === (base?.mode ?? '100644') ? ours.mode : theirs.mode;
  return bytes ? { merged: { mode, bytes } } : 'overlap';
}

function mergeBytes(path: Path, base: Content | null, theirs: Content, ours: Content): Uint8Array | null {
  if (hasSameBytes(base, theirs)) return ours.bytes;
  if (hasSameBytes(base, ours) || hasSameBytes(theirs, ours)) return theirs.bytes;
  const regions = isPackageLockFile(path) ? null : computeTextRegions(base, theirs, ours);
  return regions?.every((region) => typeof region === 'string')
    ? Buffer.from(regions.join(''), 'latin1')
    : null;
}

/** Merges with Git conflict markers around each overlap. Returns null unless every side is text or absent. */
export function mergeWithMarkers(
  base: Content | null,
  theirs: Content | null,
  ours: Content | null,
  labels: { readonly theirs: string; readonly ours: string },
): Uint8Array | null {
  const regions = computeTextRegions(base, theirs, ours);
  if (!regions) return null;
  const ending = decodeText(theirs ?? ours)?.includes('\r\n') ? '\r\n' : '\n';
  const formatMarker = (sign: string, label: string): string =>
    `${sign.repeat(7)} ${pathFromText(label.replace(/\p{Cc}/gu, ' '))}${ending}`;
  const terminateLine = (text: string): string => (text === '' || text.endsWith('\n') ? text : text + ending);
  const marked = regions.map((region) =>
    typeof region === 'string'
      ? region
      : `${formatMarker('<', labels.theirs)}${terminateLine(region.theirs)}=======${ending}${terminateLine(region.ours)}${formatMarker('>', labels.ours)}`,
  );
  return Buffer.from(marked.join(''), 'latin1');
}

function computeTextRegions(
  base: Content | null,
  theirs: Content | null,
  ours: Content | null,
): Region[] | null {
  const [baseText, theirText, ourText] = [decodeText(base), decodeText(theirs), decodeText(ours)];
  if (baseText === null || theirText === null || ourText === null) return null;
  return computeRegions(baseText, theirText, ourText);
}
