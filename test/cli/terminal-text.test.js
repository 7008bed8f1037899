import { expect, test } from 'vitest';
import { escapeUnprintable, escapeUnprintableLines } from '../../src/core/terminal-text.ts';

test.each([
  ['\x1b[2Jgone', '\\x1b[2Jgone'],
  ['\x9b31m', '\\x9b31m'],
  ['two\r\nlines\t\0\x7f', 'two\\r\\nlines\\t\\x00\\x7f'],
  ['safe\u202egnp.exe\u061c\u2028', 'safe\\u202egnp.exe\\u061c\\u2028'],
  ['日本語 café 👩‍💻', '日本語 café 👩‍💻'],
])('escaping %j returns %j', (text, expected) => {
  expect(escapeUnprintable(text)).toBe(expected);
});

test('multi-line escaping preserves line breaks and tabs only', () => {
  expect(escapeUnprintableLines('a\tb\r\n\x1b[1m\n')).toBe('a\tb\\r\n\\x1b[1m\n');
});
