import type { ControlArgs } from '../../protocol/control.ts';
import { createSpan } from '../../view/span.ts';
import type { Action, Session } from '../session.ts';
import { openConfirmation, openPrompt } from './dialogs.ts';

export function getNoteAction(session: Session, kind: ControlArgs<'note'>['kind']): Action {
  const hint =
    kind === 'note'
      ? 'Every agent and teammate can read it.'
      : "It stays in every agent's context until it is withdrawn.";
  return () =>
    openPrompt(session, `Add a ${kind}`, hint, (text) =>
      session.runRequest(`Adding a ${kind}`, async (callDaemon, signal) => {
        await callDaemon('note', { kind, text }, signal);
        return `Added a ${kind}.`;
      }),
    );
}

export function getWithdrawAction(session: Session): Action {
  if (session.item?.type !== 'open-note') return 'Select a decision or a question in pane 5.';
  const { id, kind, actor, text } = session.item.event;
  return () =>
    openConfirmation(session, `Withdraw this ${kind}?`, [`${actor} ${text}`], 'withdraw', () =>
      session.runRequest('Withdrawing', async (callDaemon, signal) => {
        await callDaemon('withdraw', { id }, signal);
        return `Withdrew the ${kind}.`;
      }),
    );
}

export function getHostAction(session: Session): Action {
  const requestInvite = (progressLabel: string, op: 'host' | 'invite'): void =>
    session.runRequest(progressLabel, async (callDaemon, signal) => {
      const response = await (op === 'host'
        ? callDaemon(op, {}, signal)
        : callDaemon(op, { rotate: false }, signal));
      showInvite(session, response.invite);
      return undefined;
    });

  if (session.live.state.team.role !== 'alone') return () => requestInvite('Fetching the invite', 'invite');
  const warning =
    'This machine will listen on the network. Anyone with the invite can read and change the shared files.';
  return () =>
    openConfirmation(session, 'Host this hive?', [warning], 'host', () => requestInvite('Hosting', 'host'));
}

function showInvite(session: Session, invite: string): void {
  const copyJoinCommand = (): void => {
    session.terminal.copyToClipboard(`hive join ${invite}`);
    session.setNotice(
      createSpan(
        'Sent to the clipboard, if your terminal allows it. "hive invite" prints it too.',
        'success',
      ),
    );
  };
  const advice = 'A teammate mounts a clone of this repo and runs this. Treat it as a password.';
  session.dialog = {
    type: 'menu',
    title: 'Invite',
    // Quoted, so that the invite remains one shell argument if the copied text contains line breaks.
    body: [[createSpan(advice, 'muted')], [], [createSpan(`hive join '${invite}'`)]],
    choices: [{ key: 'y', label: 'copy the command', run: copyJoinCommand }],
    isBorderless: true,
  };
}
