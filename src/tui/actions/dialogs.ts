import { createSpan } from '../../view/span.ts';
import { type Choice, createTextField, type Prompt } from '../dialog.ts';
import type { Session } from '../session.ts';

export function openMenu(
  session: Session,
  title: string,
  paragraphs: readonly string[],
  choices: readonly Choice[],
): void {
  session.dialog = { type: 'menu', title, body: paragraphs.map((text) => [createSpan(text)]), choices };
}

/** Opens a menu that calls `run` only on `y`. Use it for actions that are hard to revert. */
export function openConfirmation(
  session: Session,
  title: string,
  paragraphs: readonly string[],
  label: string,
  run: () => void,
): void {
  openMenu(session, title, paragraphs, [{ key: 'y', label, run }]);
}

export function openPrompt(
  session: Session,
  title: string,
  hint: string,
  submit: Prompt['submit'],
  text = '',
): void {
  session.dialog = { type: 'prompt', title, hint, field: createTextField(text), submit };
}
