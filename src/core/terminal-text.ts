/** Control characters, line and paragraph separators, and bidirectional controls. */
const UNPRINTABLE_PATTERN = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** Escapes untrusted `text` as one line with no terminal control characters. */
export function escapeUnprintable(text: string): string {
  return text.replace(
    UNPRINTABLE_PATTERN,
    (character) => SHORT_ESCAPES[character] ?? escapeCharacter(character),
  );
}

/** Like `escapeUnprintable`, but preserves newlines and tabs. */
export function escapeUnprintableLines(text: string): string {
  return text.replace(/[^\n\t]+/g, escapeUnprintable);
}

/** Serializes `value` as JSON with all unprintable characters escaped. */
export function toPrintableJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(UNPRINTABLE_PATTERN, (character) =>
    character === '\n' ? character : `\\u${formatHexCode(character, 4)}`,
  );
}

function escapeCharacter(character: string): string {
  return character <= '\xff' ? `\\x${formatHexCode(character, 2)}` : `\\u${formatHexCode(character, 4)}`;
}

function formatHexCode(character: string, digits: number): string {
  return character.charCodeAt(0).toString(16).padStart(digits, '0');
}
