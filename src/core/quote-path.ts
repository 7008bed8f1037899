import type { Path } from './path.ts';

/** Quotes `path` in Git's C style, unless it is printable ASCII with no quote or backslash. */
export function quotePath(path: Path): string {
  const escaped = path.replace(/[^ -~]|["\\]/g, (byte) =>
    '"\\'.includes(byte) ? `\\${byte}` : `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`,
  );
  return escaped === path ? path : `"${escaped}"`;
}
