const ROW_DELTAS: Record<string, number> = {
  ArrowDown: 1,
  j: 1,
  ArrowUp: -1,
  k: -1,
  PageDown: 10,
  PageUp: -10,
  End: Infinity,
  Home: -Infinity,
};

export function isShortcutKey(event: KeyboardEvent): boolean {
  return !event.ctrlKey && !event.metaKey && !event.altKey && !(event.target instanceof HTMLInputElement);
}

/** Moves the focus between the rows of a list. Each list is a single tab stop. */
export function handleListKey(event: KeyboardEvent): void {
  const delta = ROW_DELTAS[event.key];
  if (delta === undefined || !isShortcutKey(event)) return;
  const rows = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>('.row')];
  const index = rows.indexOf(document.activeElement as HTMLElement) + delta;
  rows[Math.max(0, Math.min(index, rows.length - 1))]?.focus();
  event.preventDefault();
}
