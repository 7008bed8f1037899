import { UserError } from '../core/errors.ts';
import { type Path, pathFromText, pathsOverlap, pathToText } from '../core/path.ts';
import { ABSENT } from '../core/version.ts';
import { decodeText } from '../merge/text.ts';
import type { EventView } from '../protocol/state.ts';
import { diffEvent, diffPath, diffTask } from '../sync/commands/diff.ts';
import { flushPendingSaves } from '../sync/commands/wait.ts';
import type { SyncServices } from '../sync/engine/services.ts';
import { getReasonCode, isHeldBack } from '../sync/model/path-state.ts';
import { parseRepoPath } from './repo-path.ts';
import { buildEventView } from './views.ts';
import { waitForStateChange } from './wait-for-state.ts';
import { explainBlockers } from './why.ts';
import type { Handlers, Workspace } from './workspace.ts';

const MAX_PREVIEW_BYTES = 1024 * 1024;

/** Creates the handlers for read-only requests. */
export function createViewHandlers(
  workspace: Workspace,
): Pick<Handlers, 'state' | 'progress' | 'log' | 'why' | 'diff' | 'file' | 'files'> {
  const { sync } = workspace;
  const { ledger, names } = sync;
  return {
    progress: () => ({ progress: sync.notifier.progress }),
    state: ({ after }, request) => waitForStateChange(workspace, after, request),
    async log({ limit, actor, path }) {
      const events: EventView[] = [];
      for await (const event of ledger.log.readNewestFirst()) {
        if (events.length >= limit) break;
        const paths = event.changes?.map((change) => change.path) ?? event.paths;
        if (actor !== undefined && names.format(event) !== actor) continue;
        if (path === undefined || paths.some((eventPath) => pathsOverlap(eventPath, pathFromText(path))))
          events.push(buildEventView(sync, event));
      }
      return events.reverse();
    },
    why: ({ path }, { actor }) =>
      explainBlockers(sync, actor, path === undefined ? undefined : pathFromText(path)),

    async diff({ actor: requestedActor, id, path }, { actor }) {
      if (id !== undefined) return { patch: await diffEvent(sync, id) };
      return {
        patch: await (path === undefined
          ? diffTask(sync, actor, requestedActor)
          : diffPath(sync, await requireSharedFile(sync, path))),
      };
    },
    async file({ path: text }) {
      const path = await requireSharedFile(sync, text);
      const size = (await sync.files.stat(path))?.size;
      if (size === undefined) throw new UserError(`${text} does not exist.`);
      const { content } = size > MAX_PREVIEW_BYTES ? { content: null } : await sync.files.read(path);
      await flushPendingSaves(sync);
      await requireSharedFile(sync, text);
      return {
        size,
        text: content && decodeText(content) !== null ? Buffer.from(content.bytes).toString() : null,
      };
    },
    async files() {
      const paths = new Set((await sync.repo.listTrackedPaths()).files);
      for (const [path, { synced, pending, local }] of sync.paths.entries()) {
        const version = local?.kind === 'withheld' ? ABSENT : (pending?.at(-1)?.after ?? synced?.version);
        if (version) paths[version === ABSENT ? 'delete' : 'add'](path);
      }
      return [...paths].map(pathToText).sort();
    },
  };
}

async function requireSharedFile(sync: SyncServices, text: string): Promise<Path> {
  const { guard, paths } = sync;
  const path = parseRepoPath(text);
  const [pathInfo] = await guard.classifyPaths([path]);
  if (paths.isUnchecked(path)) await flushPendingSaves(sync);
  const state = paths.get(path);
  const isKnown = pathInfo!.tracked || (state.pending ?? state.synced) !== undefined;
  const wasWithheld = getReasonCode(state.local) !== undefined;
  if (pathInfo!.class === 'shared' && isKnown && !isHeldBack(state) && !wasWithheld) return path;
  const isScanPending = paths.isUnchecked(path);
  throw new UserError(
    isScanPending ? `${text} is still being checked.` : `${text} is not shared, so it is not shown.`,
  );
}
