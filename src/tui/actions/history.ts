import type { CommitSummary, ControlArgs } from '../../protocol/control.ts';
import { formatCount, formatCommitId } from '../../view/format.ts';
import type { Choice } from '../dialog.ts';
import type { Action, Session } from '../session.ts';
import { openConfirmation, openMenu } from './dialogs.ts';

/** Commits the selected withheld or baseline file, else the selected actor's saves, else those of all local actors. */
export function getCommitAction(session: Session): Action {
  const { item } = session;
  const { uncommitted, problems } = session.live.state;
  if (item?.type === 'withheld' || item?.type === 'baseline') {
    const warning = "Committing puts it in Git's history and sends it to every machine in the hive.";
    const body = [`Not committed automatically: ${item.reason}.`, warning];
    return () =>
      openConfirmation(session, `Commit ${item.path}?`, body, 'commit', () =>
        sendCommits(session, [{ paths: [item.path] }]),
      );
  }

  const localActors = [...new Set(uncommitted.map(({ actor }) => actor))].filter(
    (actor) => !isRemoteActor(session, actor),
  );
  if (localActors.length === 0) return 'Nothing on this machine is waiting to be committed.';
  const selectedActor =
    item?.type === 'actor' ? item.actor.name : item?.type === 'file' ? item.file.actor : '';
  const actors = localActors.includes(selectedActor) ? [selectedActor] : localActors;
  const run = (): void =>
    sendCommits(
      session,
      actors.map((actor) => ({ paths: [], actor })),
    );
  // A commit also confirms a pending mass delete, so prompt if any problem is reported.
  return problems.length > 0
    ? () => openConfirmation(session, 'Commit anyway?', problems, 'commit', run)
    : run;
}

function sendCommits(session: Session, requests: readonly ControlArgs<'commit'>[]): void {
  session.runRequest('Committing', async (callDaemon, signal) => {
    const commits: CommitSummary[] = [];
    for (const request of requests) commits.push(...(await callDaemon('commit', request, signal)).commits);
    if (commits.length !== 1) return `Made ${formatCount(commits.length, 'commit')}.`;
    return `Committed ${formatCommitId(commits[0]!.id)} for ${commits[0]!.actor}: ${commits[0]!.subject}`;
  });
}

export function getUndoAction(session: Session): Action {
  const { item } = session;
  const createUndoAction =
    (description: string, args: ControlArgs<'undo'>): Action =>
    () =>
      openConfirmation(
        session,
        'Undo?',
        [description, 'Later work by others stays, and the undo can itself be undone.'],
        'undo',
        () =>
          session.runRequest('Undoing', async (callDaemon, signal) => {
            const { undone } = await callDaemon('undo', args, signal);
            return `Undone: ${undone.actor} ${undone.text}`;
          }),
      );

  if (item?.type === 'actor')
    return createUndoAction(`The last change by ${item.actor.name}.`, { actor: item.actor.name });
  if (item?.type !== 'event' || !item.event.undoable) return 'Select a change in Activity, or an actor.';
  return createUndoAction(`${item.event.actor} ${item.event.text}`, { id: item.event.id });
}

export function getResolveAction(session: Session): Action {
  if (session.item?.type !== 'conflict') return 'Select a conflict in pane 3.';
  const { path, actor, reason } = session.item.conflict;
  const createChoice = (key: string, choose: ControlArgs<'resolve'>['choose'], label: string): Choice => ({
    key,
    label,
    run: () =>
      session.runRequest('Resolving', async (callDaemon, signal) => {
        await callDaemon('resolve', { path, choose }, signal);
        return `Resolved ${path}.`;
      }),
  });
  return () =>
    openMenu(
      session,
      `Resolve ${path}`,
      [reason],
      [
        createChoice('m', 'mine', `mine: take the late save by ${actor}`),
        createChoice('t', 'theirs', 'theirs: keep the file as it is'),
        createChoice('b', 'markers', 'both: write conflict markers into the file'),
      ],
    );
}

function isRemoteActor({ live }: Session, actor: string): boolean {
  return live.state.machines.some(({ name, local }) => !local && actor.endsWith(`@${name}`));
}
