import { styleText } from 'node:util';
import { escapeUnprintable, toPrintableJson } from '../core/terminal-text.ts';

const MAX_SECTION_ROWS = 20;

type Style = Parameters<typeof styleText>[0];
export type Row = readonly string[];

/** Prints each string as exactly one line, with control characters escaped. */
export function printLines(...lines: string[]): void {
  process.stdout.write(lines.map((line) => `${escapeUnprintable(line)}\n`).join(''));
}

export function printJson(value: unknown): void {
  process.stdout.write(`${toPrintableJson(value)}\n`);
}

/** Prints to stderr a line that is not part of the command's result. */
export function printNotice(line: string): void {
  process.stderr.write(`${escapeUnprintable(line)}\n`);
}

export function applyStyle(style: Style, text: string): string {
  const supportsColor = process.stdout.isTTY && process.stdout.hasColors();
  return supportsColor ? styleText(style, text) : text;
}

/** Aligns `rows` in columns. The last column is unpadded, so it suits paths and text of any width. */
export function formatColumns(rows: readonly Row[]): string[] {
  const cells = rows.map((row) => row.map(escapeUnprintable));
  const widths: number[] = [];
  for (const row of cells)
    row.forEach((cell, index) => (widths[index] = Math.max(widths[index] ?? 0, cell.length)));
  return cells.map((row) =>
    row
      .flatMap((cell, index) => (widths[index] === 0 ? [] : cell.padEnd(widths[index]!)))
      .join('  ')
      .trimEnd(),
  );
}

/** Prints `heading` and at most MAX_SECTION_ROWS rows. Prints nothing if `rows` is empty. */
export function printSection(heading: string, rows: readonly Row[]): void {
  if (rows.length === 0) return;
  const lines = formatColumns(rows.slice(0, MAX_SECTION_ROWS));
  if (rows.length > lines.length) lines.push(`and ${rows.length - lines.length} more`);
  process.stdout.write(`\n${applyStyle('bold', escapeUnprintable(heading))}\n`);
  printLines(...lines.map((line) => `  ${line}`));
}
