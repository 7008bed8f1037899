import { FILE_GUARD_SCRIPT } from '../agents/context/file-guard.ts';
import { renderContext } from '../agents/context/render.ts';
import { toPrintableJson } from '../core/terminal-text.ts';
import type { Workspace } from './workspace.ts';

/**
 * Generators for the files in `.hive/`, keyed by file name. The content depends on the `actor` that opens the
 * file.
 */
export const agentFileGenerators: Record<
  string,
  (workspace: Workspace, actor: string) => string | Promise<string>
> = {
  'agent-context.md': (workspace, actor) => renderContext(workspace.getState(actor)),
  'session.json': (workspace, actor) => `${toPrintableJson({ actor, ...workspace.getState(actor) })}\n`,
  'file-guard.mjs': () => FILE_GUARD_SCRIPT,
};
