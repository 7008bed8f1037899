import { relative, resolve } from 'node:path';
import { DEFAULT_CLAIM_TTL_MS } from '../../control/defaults.ts';
import { splitIntoBatches } from '../../core/batches.ts';
import { MAX_CLAIM_PATHS } from '../../core/limits.ts';
import { type FileActivity, getItemPath } from '../../view/items.ts';
import { formatCount, formatPathLabel } from '../../view/format.ts';
import type { Action, Session } from '../session.ts';
import { openConfirmation, openPrompt } from './dialogs.ts';

export function getClaimAction(session: Session): Action {
  const { mount } = session.live.state;
  const promptForIntent = (path: string): void =>
    openPrompt(
      session,
      `Claim ${formatPathLabel(path)}`,
      'What will you do there? Others see this when they are refused.',
      (intent) =>
        session.runRequest('Claiming', async (callDaemon, signal) => {
          await callDaemon(
            'claim',
            { paths: [path], intent, ttlMs: DEFAULT_CLAIM_TTL_MS, wait: false },
            signal,
          );
          return `Claimed ${formatPathLabel(path)}.`;
        }),
    );
  return () =>
    openPrompt(
      session,
      'Claim',
      "A file or directory, from the repo's root.",
      (text) => promptForIntent(relative(mount, resolve(mount, text))),
      session.item && getItemPath(session.item),
    );
}

export function getReleaseAction(session: Session): Action {
  const heldFiles = getSelectedHeldFiles(session);
  if (heldFiles.length === 0) return 'Select a file that you hold, in Files.';
  if (!heldFiles[0]!.isYours) return `${heldFiles[0]!.actor} holds that. R forces a release.`;
  return () => sendRelease(session, heldFiles, false);
}

export function getForceReleaseAction(session: Session): Action {
  const heldFiles = getSelectedHeldFiles(session);
  if (heldFiles.length === 0) return 'Select a held file, or an actor that holds some.';
  if (heldFiles[0]!.isYours) return 'That is yours: r releases it.';
  const { actor, path } = heldFiles[0]!;
  const description = heldFiles.length === 1 ? formatPathLabel(path) : formatCount(heldFiles.length, 'path');
  return () =>
    openConfirmation(
      session,
      'Force a release?',
      [
        `${actor} holds ${description} and may be in the middle of a change. What it has saved stays, but anyone can then write there.`,
      ],
      'release',
      () => sendRelease(session, heldFiles, true),
    );
}

function getSelectedHeldFiles({ item }: Session): readonly FileActivity[] {
  const heldFiles = item?.type === 'file' ? [item.file] : item?.type === 'actor' ? item.actor.files : [];
  return heldFiles.filter(({ kind }) => kind !== 'saved');
}

function sendRelease(session: Session, heldFiles: readonly FileActivity[], force: boolean): void {
  session.runRequest('Releasing', async (callDaemon, signal) => {
    const released: string[] = [];
    for (const batch of splitIntoBatches(heldFiles, MAX_CLAIM_PATHS)) {
      const paths = batch.map(({ path }) => path);
      released.push(...(await callDaemon('release', { paths, force }, signal)).released);
    }
    return `Released ${released.length === 1 ? formatPathLabel(released[0]!) : formatCount(released.length, 'path')}.`;
  });
}
