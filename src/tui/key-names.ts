import type { Key } from 'ink';

const FLAG_NAMES: Partial<Record<keyof Key, string>> = {
  upArrow: 'Up',
  downArrow: 'Down',
  leftArrow: 'Left',
  rightArrow: 'Right',
  pageUp: 'PgUp',
  pageDown: 'PgDn',
  home: 'Home',
  end: 'End',
  return: 'Enter',
  escape: 'Esc',
  tab: 'Tab',
  backspace: 'Backspace',
  // Ink reports the byte that most terminals send for Backspace as `delete`.
  delete: 'Backspace',
};
const BYTE_NAMES: Record<string, string> = {
  '\r': 'Enter',
  '\n': 'Enter',
  '\t': 'Tab',
  '\x7f': 'Backspace',
  '\b': 'Backspace',
};
const PASTE_MARKERS: Record<string, string> = { '[200~': 'PasteStart', '[201~': 'PasteEnd' };

/** Returns one character or key name per key press. Ink passes keys from a single read as one `input` string. */
export function parseKeyNames(input: string, key: Key): string[] {
  if (key.tab && key.shift) return ['Shift-Tab'];
  const flag = Object.entries(FLAG_NAMES).find(([name]) => key[name as keyof Key]);
  if (flag) return [flag[1]];
  if (Object.hasOwn(PASTE_MARKERS, input)) return [PASTE_MARKERS[input]!];
  if (key.ctrl) return [`Ctrl-${input.toUpperCase()}`];
  // Esc immediately followed by a key has the same encoding as Alt plus that key.
  if (key.meta) return input.length === 1 ? ['Esc', input] : [];
  return [...input].map(
    (character) => BYTE_NAMES[character] ?? (character < ' ' ? getControlKeyName(character) : character),
  );
}

function getControlKeyName(character: string): string {
  return `Ctrl-${String.fromCharCode(character.charCodeAt(0) + 64)}`;
}
