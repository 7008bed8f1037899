import { formatPatch, OMIT_HEADERS, structuredPatch } from 'diff';
import { toByteString } from '../core/bytes.ts';
import type { Path } from '../core/path.ts';
import { quotePath } from '../core/quote-path.ts';
import type { Content } from '../core/version.ts';
import { getMaxEditLength } from './hunks.ts';
import { decodeText, hasSameBytes, hasSameContent, isBinary, splitLines } from './text.ts';

/** Formats a change like `git diff`, decoded as UTF-8 for display. Returns `''` if `before` equals `after`. */
export function formatUnifiedPatch(path: Path, before: Content | null, after: Content | null): string {
  if (hasSameContent(before, after)) return '';
  if (before && after && (before.mode === '120000') !== (after.mode === '120000')) {
    return formatUnifiedPatch(path, before, null) + formatUnifiedPatch(path, null, after);
  }
  const [a, b] = [quotePath(`a/${path}`), quotePath(`b/${path}`)];
  const header = `diff --git ${a} ${b}\n${formatModeLines(before, after)}`;
  const [from, to] = [before ? a : '/dev/null', after ? b : '/dev/null'];
  const [oldText, newText] = [getDisplayText(before), getDisplayText(after)];
  if (hasSameBytes(before, after)) return header;
  if (isBinary(before) || isBinary(after)) return `${header}Binary files ${from} and ${to} differ\n`;
  const omittedDiff = `${header}Files ${from} and ${to} are too long or too different to show\n`;
  if (oldText === null || newText === null) return omittedDiff;
  if (oldText === newText) return header;

  const maxEditLength = getMaxEditLength(splitLines(oldText), splitLines(newText));
  const patch = structuredPatch('', '', oldText, newText, '', '', { context: 3, maxEditLength });
  if (!patch) return omittedDiff;
  const hunks = Buffer.from(formatPatch(patch, OMIT_HEADERS), 'latin1').toString();
  return `${header}--- ${from}\n+++ ${to}\n${hunks}`;
}

function formatModeLines(before: Content | null, after: Content | null): string {
  if (!before) return `new file mode ${after?.mode}\n`;
  if (!after) return `deleted file mode ${before.mode}\n`;
  return before.mode === after.mode ? '' : `old mode ${before.mode}\nnew mode ${after.mode}\n`;
}

function getDisplayText(content: Content | null): string | null {
  return content?.mode === '120000' ? toByteString(content.bytes) : decodeText(content);
}
