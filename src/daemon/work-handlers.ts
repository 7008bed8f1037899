import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../core/errors.ts';
import { pathToText } from '../core/path.ts';
import { claimPaths, releasePaths } from '../sync/commands/claim.ts';
import { commitNow } from '../sync/commands/commit.ts';
import { parseRepoPath } from './repo-path.ts';
import type { Handlers, Workspace } from './workspace.ts';

const TREE_LOCK_POLL_INTERVAL_MS = 100;
/** Open notes are sent in full to every machine and every view. */
const MAX_OPEN_NOTES = 1000;

/** Creates the handlers for claims, commits, `hive run` and notes. */
export function createWorkHandlers({
  sync,
  callers,
}: Workspace): Pick<Handlers, 'claim' | 'release' | 'commit' | 'run' | 'turn' | 'note' | 'withdraw'> {
  const { ledger, guard, tables, privacy } = sync;
  return {
    async claim({ paths: requested, ...rest }, { actor, signal }) {
      const paths = [...new Set(requested.map(parseRepoPath))];
      return { actor, expiresAt: await claimPaths(sync, { ...rest, actor, paths }, signal) };
    },
    release: async ({ paths, force }, { actor }) => ({
      released: (await releasePaths(sync, actor, paths.map(parseRepoPath), force)).map(pathToText),
    }),
    async commit({ paths, message, actor: requested }, { actor }) {
      const { commits, allowed } = await commitNow(
        sync,
        requested ?? actor,
        paths.map(parseRepoPath),
        message,
      );
      return { commits, allowed: allowed.map(pathToText) };
    },

    async run({ as, force }, { pid }) {
      return { actor: (await callers.bind(pid, { name: as, forced: force })).name };
    },
    async turn({ switching }, { actor, signal }) {
      while (await guard.reserveWorktree(actor, switching))
        await sleep(TREE_LOCK_POLL_INTERVAL_MS, undefined, { signal });
      return {};
    },

    async note({ kind, text }, { actor }) {
      if (kind !== 'note' && tables.openNotes.size >= MAX_OPEN_NOTES)
        throw new UserError(
          `${MAX_OPEN_NOTES} decisions and questions are already open. Close some with \`hive note --withdraw ID\`.`,
        );
      return { id: ledger.append({ kind, actor, text: await privacy.clearText(text, kind) }).id };
    },
    withdraw({ id }, { actor }) {
      const openNote = tables.openNotes.get(id);
      if (!openNote)
        throw new UserError(`No open decision or question has the ID ${id}. \`hive context\` lists them.`);
      ledger.append({
        kind: 'withdrawal',
        actor,
        text: `withdrew the ${openNote.kind} ${JSON.stringify(openNote.text)}`,
        withdraws: id,
      });
      return {};
    },
  };
}
