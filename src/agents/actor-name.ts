import { MAX_NAME_CHARS } from '../core/limits.ts';

/**
 * Returns `rawName` as one line without invisible characters or `@`, which marks a remote actor. Undefined if
 * empty.
 */
export function sanitizeActorName(rawName: string): string | undefined {
  const line = rawName
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .replace(/\p{Cf}/gu, '')
    .replaceAll('@', '-');
  return (
    line
      .trim()
      .slice(0, MAX_NAME_CHARS)
      .replace(/\p{Cs}/gu, '')
      .trim() || undefined
  );
}
