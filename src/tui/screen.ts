import { Writable } from 'node:stream';
import type { Size } from './layout.ts';

// Enables the alternate screen, hides the cursor, disables auto-wrap and enables bracketed paste.
const SETUP_SEQUENCE = '\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h';
const RESTORE_SEQUENCE = '\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l';
const BEGIN_FRAME = '\x1b[?2026h';
const END_FRAME = '\x1b[?2026l';

/**
 * The stream that Ink writes to. Ink clears the terminal before each full-height frame, which flickers,
 * so this class accepts complete frames and writes only the rows that changed.
 */
export class Screen extends Writable implements Size {
  readonly #terminal: NodeJS.WriteStream;
  #previousRows: readonly string[] = [];
  #isOpen = false;

  constructor(terminal: NodeJS.WriteStream) {
    super({ decodeStrings: false });
    this.#terminal = terminal;
  }

  get columns(): number {
    return this.#terminal.columns || 80;
  }

  get rows(): number {
    return this.#terminal.rows || 24;
  }

  open(): void {
    this.#isOpen = true;
    this.invalidate();
    this.#terminal.write(SETUP_SEQUENCE);
  }

  close(): void {
    if (this.#isOpen) this.#terminal.write(RESTORE_SEQUENCE);
    this.#isOpen = false;
  }

  /** Forces the next frame to rewrite every row. */
  invalidate(): void {
    this.#previousRows = [];
  }

  /** Writes `text` to the clipboard with OSC 52. */
  copyToClipboard(text: string): void {
    this.#terminal.write(`\x1b]52;c;${Buffer.from(text).toString('base64')}\x07`);
  }

  override _write(frame: string, _encoding: string, callback: () => void): void {
    if (this.#isOpen && frame !== '') this.#writeChangedRows(frame.split('\n'));
    callback();
  }

  #writeChangedRows(frame: readonly string[]): void {
    const rows = Array.from({ length: this.rows }, (_, index) => frame[index] ?? '');
    const changes = rows.map((row, index) =>
      row === this.#previousRows[index] ? '' : `\x1b[${index + 1}H\x1b[K${row}`,
    );
    this.#previousRows = rows;
    if (changes.some(Boolean)) this.#terminal.write(BEGIN_FRAME + changes.join('') + END_FRAME);
  }
}
