import { escapeUnprintable } from '../../core/terminal-text.ts';
import { formatTruncatedList } from '../../view/format.ts';

/** Quotes untrusted `text` on one line, so that it cannot imitate Hive's output or close an enclosing tag. */
export function quoteText(text: string, maxChars = 200): string {
  const truncated = text.length > maxChars ? `${text.slice(0, maxChars)}…` : text;
  return escapeUnprintable(JSON.stringify(truncated)).replaceAll('<', '\\u003c');
}

/** Returns a name or path unchanged if it has only safe characters, and quoted otherwise. */
export function quoteIfNeeded(text: string): string {
  return /^[\p{L}\p{N}_.@/+-]{1,200}$/u.test(text) ? text : quoteText(text);
}

export function formatPathList(paths: readonly string[], maxCount = 5): string {
  const formatted = paths.slice(0, maxCount).map((path) => quoteIfNeeded(path || '.'));
  return formatTruncatedList(formatted, paths.length);
}
