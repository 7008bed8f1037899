import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { computeLayout } from '../../src/tui/layout.ts';
import { formatTable } from '../../src/tui/table.ts';
import { fitLine, wrapLine } from '../../src/tui/text.ts';
import { PANE_IDS } from '../../src/view/items.ts';
import { formatPatch } from '../../src/view/patch.ts';
import { createSpan, getPlainText } from '../../src/view/span.ts';

const PROPERTY_OPTIONS = { seed: 6, numRuns: 200 };
const grapheme = fc.constantFrom('a', ' ', '/', '蜂', '🍯', '👩‍💻', 'e\u0301', '\x1b', '\n', '─');
const line = fc.array(
  fc.string({ unit: grapheme, maxLength: 12 }).map((text) => createSpan(text)),
  { maxLength: 3 },
);
const width = fc.integer({ min: 8, max: 60 });

test('fitLine and formatTable return exactly the requested width', () => {
  const rows = fc.array(fc.tuple(line, line, line), { minLength: 1, maxLength: 4 });
  const property = fc.property(rows, width, fc.constantFrom('start', 'end'), (cells, columns, side) => {
    const lines = [
      fitLine(cells[0][0], columns, side),
      ...formatTable(cells, columns, { flexColumnIndex: 1, pathColumnIndex: 0 }),
    ];
    for (const row of lines) expect(stringWidth(getPlainText(row))).toBe(columns);
  });
  fc.assert(property, PROPERTY_OPTIONS);
});

test('wrapLine preserves every character except spaces', () => {
  const stripSpaces = (text) => text.normalize().replaceAll(' ', '');
  const property = fc.property(line, width, (spans, columns) => {
    const rows = wrapLine(spans, columns).map(getPlainText);
    expect(stripSpaces(rows.join(''))).toBe(stripSpaces(getPlainText(spans)));
    for (const row of rows) expect(stringWidth(row)).toBeLessThanOrEqual(columns);
  });
  fc.assert(property, PROPERTY_OPTIONS);
});

test('frames fill the screen exactly, and include the focused pane', () => {
  const size = fc.record({
    columns: fc.integer({ min: 30, max: 300 }),
    rows: fc.integer({ min: 4, max: 90 }),
  });
  const items = fc.record(Object.fromEntries(PANE_IDS.map((id) => [id, fc.record({ length: fc.nat(60) })])));
  const computeSum = (numbers) => numbers.reduce((total, number) => total + number, 0);
  const property = fc.property(size, items, fc.constantFrom(...PANE_IDS), (screen, lists, focus) => {
    const columns = computeLayout(screen, lists, focus);
    expect(computeSum(columns.map(([first]) => first.width))).toBe(screen.columns);
    for (const slots of columns)
      expect(computeSum(slots.map((slot) => slot.lineCount + (slot.sharesBottom ? 1 : 2)))).toBe(screen.rows);
    expect(columns.flat().find(({ id }) => id === focus).lineCount).toBeGreaterThan(0);
  });
  fc.assert(property, PROPERTY_OPTIONS);
});

test('formatPatch distinguishes a removed "-- " line from a file header', () => {
  const patch = '--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1,2 @@\n--- old\r\n+++ new\r\n same\n--- a/next\n';
  const tones = formatPatch(patch).map(([{ tone }]) => tone);
  expect(tones).toEqual(['strong', 'strong', 'accent', 'error', 'success', 'plain', 'strong']);
});
