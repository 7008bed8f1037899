import { createTextField } from '../dialog.ts';
import { buildPage } from '../page.ts';
import { Pager } from '../pager.ts';
import type { Action, Session } from '../session.ts';

/** Moves the cursor by `delta` units, or scrolls the pager if it is open. */
export function getMoveAction(session: Session, delta: number, unit: 'line' | 'page' = 'line'): Action {
  return () => {
    const { pager, selection } = session;
    const slot = session.slots.flat().find(({ id }) => id === (pager ? 'preview' : selection.focus))!;
    const lineDelta = unit === 'page' ? delta * slot.lineCount : delta;
    if (pager) pager.scroll(lineDelta, buildPage(session, slot).lines.length, slot.lineCount);
    else selection.moveCursor(lineDelta);
  };
}

export function getHorizontalMoveAction(session: Session, direction: number): Action {
  return () =>
    session.pager ? session.pager.scrollHorizontally(direction) : session.selection.cycleFocus(direction);
}

export function createPaneAction(session: Session, run: () => void): Action {
  return () => {
    session.pager = undefined;
    run();
  };
}

export function getOpenAction(session: Session): Action {
  const { item, pager } = session;
  if (pager) return 'Esc goes back.';
  return item ? () => (session.pager = new Pager(item)) : 'There is nothing here to open.';
}

export function getHelpAction(session: Session): Action {
  return () => (session.pager = session.pager?.item === 'help' ? undefined : new Pager('help'));
}

export function getFilterAction(session: Session): Action {
  return createPaneAction(session, () => (session.filterField = createTextField(session.selection.filter)));
}

export function getBackAction(session: Session): Action {
  if (session.pager) return () => (session.pager = undefined);
  return session.selection.filter ? () => session.selection.setFilter('') : 'q quits.';
}
