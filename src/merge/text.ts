import { toByteString } from '../core/bytes.ts';
import type { Content } from '../core/version.ts';

// Larger files are treated as binary. Diffing allocates per line and per word, and must fit in a small heap.
export const MAX_TEXT_BYTES = 4 * 1024 * 1024;
export const MAX_TEXT_LINES = 200_000;
const NEWLINE = 0x0a;

/** Decodes as Latin-1. Returns `''` for an absent file, and null for a symlink or a binary or oversized file. */
export function decodeText(content: Content | null): string | null {
  if (!content) return '';
  const { mode, bytes } = content;
  return mode === '120000' || isTooLong(bytes) || isBinary(content) ? null : toByteString(bytes);
}

export function isBinary(content: Content | null): boolean {
  return content?.bytes.includes(0) ?? false;
}

function isTooLong(bytes: Uint8Array): boolean {
  if (bytes.length > MAX_TEXT_BYTES) return true;
  let offset = 0;
  for (let lineCount = 0; lineCount < MAX_TEXT_LINES && offset < bytes.length; lineCount++)
    offset = bytes.indexOf(NEWLINE, offset) + 1 || bytes.length;
  return offset < bytes.length;
}

/** Each line includes its terminator. */
export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

export function hasSameBytes(a: Content | null, b: Content | null): boolean {
  return a && b ? Buffer.compare(a.bytes, b.bytes) === 0 : a === b;
}

export function hasSameContent(a: Content | null, b: Content | null): boolean {
  return a?.mode === b?.mode && hasSameBytes(a, b);
}
