import stripAnsi from 'strip-ansi';
import { escapeUnprintableLines } from './terminal-text.ts';

/** Strips ANSI sequences from untrusted `output` and escapes the remaining control characters. */
export function sanitizeConsoleOutput(output: string): string {
  return escapeUnprintableLines(stripAnsi(output).replace(/\r\n?/g, '\n'));
}
