import { PANE_IDS } from '../view/items.ts';
import { getCommitAction, getResolveAction, getUndoAction } from './actions/history.ts';
import { getClaimAction, getForceReleaseAction, getReleaseAction } from './actions/claims.ts';
import {
  getBackAction,
  getFilterAction,
  getHelpAction,
  createPaneAction,
  getMoveAction,
  getOpenAction,
  getHorizontalMoveAction,
} from './actions/navigation.ts';
import { getHostAction, getNoteAction, getWithdrawAction } from './actions/team.ts';
import type { KeyBinding } from './session.ts';

const createBinding = (
  keys: string,
  label: string,
  helpText: string,
  getAction: KeyBinding['getAction'],
): KeyBinding => ({
  keys: keys.split(' '),
  label,
  help: helpText,
  getAction,
});
const getDirection = (key: string, forwardKeys: string): number =>
  forwardKeys.split(' ').includes(key) ? 1 : -1;

/** Defines key dispatch, the footer (in this order), the help page and the key table in docs/views.md. */
export const KEY_BINDINGS: readonly KeyBinding[] = [
  createBinding('Enter', 'open', 'Show the diff, the console or the details', getOpenAction),
  createBinding('Esc', 'back', 'Go back, or clear the filter', getBackAction),
  createBinding('Tab Shift-Tab', 'pane', 'Next or previous pane', (session, key) =>
    createPaneAction(session, () => session.selection.cycleFocus(getDirection(key, 'Tab'))),
  ),
  createBinding('m', 'resolve', 'Resolve the selected conflict', getResolveAction),
  createBinding('c', 'commit', "Commit now: the selected actor's saves, or all", getCommitAction),
  createBinding('r', 'release', 'Release your lock or claim', getReleaseAction),
  createBinding('R', 'force', "Force the release of another actor's lock or claim", getForceReleaseAction),
  createBinding('u', 'undo', "Undo the selected change, or an actor's last", getUndoAction),
  createBinding('w', 'withdraw', 'Withdraw a decision or a question', getWithdrawAction),
  createBinding('a', 'claim', 'Claim a file or directory', getClaimAction),
  createBinding('n', 'note', 'Add a note', (session) => getNoteAction(session, 'note')),
  createBinding('/', 'filter', 'Filter every pane', getFilterAction),
  createBinding('i', 'invite', 'Host this hive, and show the invite', getHostAction),
  createBinding('d', 'decide', 'Add a decision', (session) => getNoteAction(session, 'decision')),
  createBinding('Q', '', 'Add a question', (session) => getNoteAction(session, 'question')),
  createBinding('j k Down Up', '', 'Move down or up', (session, key) =>
    getMoveAction(session, getDirection(key, 'j Down')),
  ),
  createBinding('PgDn PgUp Ctrl-D Ctrl-U', '', 'Move by a page', (session, key) =>
    getMoveAction(session, getDirection(key, 'PgDn Ctrl-D'), 'page'),
  ),
  createBinding('g G Home End', '', 'Go to the top or the bottom', (session, key) =>
    getMoveAction(session, getDirection(key, 'G End') * Number.MAX_SAFE_INTEGER),
  ),
  createBinding('h l Left Right', '', 'Change pane, or scroll a diff horizontally', (session, key) =>
    getHorizontalMoveAction(session, getDirection(key, 'l Right')),
  ),
  createBinding('1 2 3 4 5 6', '', 'Go to that pane', (session, key) =>
    createPaneAction(session, () => (session.selection.focus = PANE_IDS[Number(key) - 1]!)),
  ),
  createBinding('Ctrl-L', '', 'Redraw the screen', (session) => () => session.terminal.repaint()),
  createBinding('Ctrl-Z', '', 'Suspend', (session) => () => session.terminal.suspend()),
  createBinding('?', '', 'Show or hide the help', getHelpAction),
  createBinding('q Ctrl-C', '', 'Quit. In a diff or the help, q goes back', (session) =>
    session.pager ? getBackAction(session) : () => session.terminal.quit(),
  ),
];
