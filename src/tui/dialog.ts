import type { Line } from '../view/span.ts';
import { splitGraphemes } from './text.ts';

export interface Choice {
  readonly key: string;
  readonly label: string;
  run(): void;
}

/** A choice runs only on its `key`, so an accidental Enter never confirms. */
export interface Menu {
  readonly type: 'menu';
  readonly title: string;
  readonly body: readonly Line[];
  readonly choices: readonly Choice[];
  /** Omits the side borders, so that a mouse selection contains only the text. */
  readonly isBorderless?: boolean;
}

export interface Prompt {
  readonly type: 'prompt';
  readonly title: string;
  readonly hint: string;
  readonly field: TextField;
  submit(text: string): void;
}

export type Dialog = Menu | Prompt;

/** A single-line input, stored as the text before and after the cursor. */
export interface TextField {
  readonly before: string;
  readonly after: string;
}

export function createTextField(text = ''): TextField {
  return { before: text, after: '' };
}

export function getFieldText({ before, after }: TextField): string {
  return before + after;
}

/** Returns `field` after applying `key`, with Readline's key bindings. */
export function applyEditKey(field: TextField, key: string): TextField {
  const { before, after } = field;
  const previous = splitGraphemes(before).at(-1) ?? '';
  const next = splitGraphemes(after)[0] ?? '';
  const beforePrevious = before.slice(0, before.length - previous.length);
  switch (key) {
    case 'Backspace':
      return { before: beforePrevious, after };
    case 'Left':
      return { before: beforePrevious, after: previous + after };
    case 'Right':
      return { before: before + next, after: after.slice(next.length) };
    case 'Home':
    case 'Ctrl-A':
      return { before: '', after: before + after };
    case 'End':
    case 'Ctrl-E':
      return createTextField(before + after);
    case 'Ctrl-U':
      return { before: '', after };
    case 'Ctrl-K':
      return createTextField(before);
    case 'Ctrl-W':
      return { before: before.replace(/\S*\s*$/, ''), after };
    default:
      return [...key].length === 1 ? { before: before + key, after } : field;
  }
}
