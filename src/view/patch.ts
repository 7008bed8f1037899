import { sanitizeConsoleOutput } from '../core/console-text.ts';
import { type Line, createSpan, type Tone } from './span.ts';

const MAX_LINES = 20_000;
const MAX_LINE_CHARS = 2000;
const HUNK_HEADER = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/;
const CHANGE_TONES: Record<string, Tone> = { '+': 'success', '-': 'error', '\\': 'muted' };

/** Converts a unified diff to lines of one styled span each. */
export function formatPatch(patch: string): Line[] {
  // The hunk's line count distinguishes a removed "-- comment" line from a "---" file header.
  let remainingLineCount = 0;
  return splitAndTruncate(patch).map((text) => {
    const prefix = text.charAt(0);
    if (remainingLineCount > 0 || prefix === '\\') {
      if (prefix !== '\\') remainingLineCount -= prefix === '+' || prefix === '-' ? 1 : 2;
      return [createSpan(text, CHANGE_TONES[prefix])];
    }
    const hunk = HUNK_HEADER.exec(text);
    if (hunk) remainingLineCount = Number(hunk[1] ?? 1) + Number(hunk[2] ?? 1);
    return [createSpan(text, hunk ? 'accent' : /^(---|\+\+\+) /.test(text) ? 'strong' : 'muted')];
  });
}

export function formatConsoleOutput(output: string): Line[] {
  return splitAndTruncate(sanitizeConsoleOutput(output)).map((text) => [createSpan(text)]);
}

function splitAndTruncate(text: string): string[] {
  if (text === '') return [];
  const lines = text.replace(/\r?\n$/, '').split(/\r*\n/);
  const truncatedLines = lines
    .slice(0, MAX_LINES)
    .map((line) => (line.length > MAX_LINE_CHARS ? `${line.slice(0, MAX_LINE_CHARS)}…` : line))
    .map((line) => line.replaceAll('\t', '    '));
  return lines.length > MAX_LINES
    ? [...truncatedLines, `… and ${lines.length - MAX_LINES} more lines`]
    : truncatedLines;
}
