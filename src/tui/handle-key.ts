import { createSpan } from '../view/span.ts';
import { type Dialog, applyEditKey, type TextField, getFieldText } from './dialog.ts';
import type { Session } from './session.ts';

/** Dispatches `key` to the open dialog, else to the filter field, else to its key binding. */
export function handleKey(session: Session, key: string): void {
  if (key === 'PasteStart' || key === 'PasteEnd') session.isPasting = key === 'PasteStart';
  else if (key === 'Ctrl-C') session.terminal.quit();
  else if (session.isPasting) handlePastedKey(session, key);
  else dispatchKey(session, key);
}

/** Pasted input is only inserted into a text field: it never triggers a binding or submits a prompt. */
function handlePastedKey(session: Session, key: string): void {
  if (session.dialog?.type === 'prompt' || session.filterField)
    dispatchKey(session, [...key].length === 1 ? key : ' ');
}

function dispatchKey(session: Session, key: string): void {
  if (session.dialog) return handleDialogKey(session, session.dialog, key);
  if (session.filterField) return handleFilterKey(session, session.filterField, key);
  const binding = session.bindings.find(({ keys }) => keys.includes(key));
  if (!binding) return;
  session.setNotice(undefined);
  const action = binding.getAction(session, key);
  if (typeof action === 'string') session.setNotice(createSpan(action, 'warning'));
  else action();
}

function handleDialogKey(session: Session, dialog: Dialog, key: string): void {
  if (dialog.type === 'menu') {
    const choice = dialog.choices.find((candidate) => candidate.key === key);
    const isDismissKey = ['Esc', 'q', 'n'].includes(key) || (key === 'Enter' && dialog.choices.length === 0);
    if (choice || isDismissKey) session.dialog = undefined;
    choice?.run();
  } else if (key === 'Esc') {
    session.dialog = undefined;
  } else if (key === 'Enter') {
    const text = getFieldText(dialog.field).trim();
    if (text === '') return;
    session.dialog = undefined;
    dialog.submit(text);
  } else {
    session.dialog = { ...dialog, field: applyEditKey(dialog.field, key) };
  }
}

function handleFilterKey(session: Session, field: TextField, key: string): void {
  session.filterField = key === 'Enter' || key === 'Esc' ? undefined : applyEditKey(field, key);
  session.selection.setFilter(key === 'Esc' ? '' : getFieldText(session.filterField ?? field).trim());
}
