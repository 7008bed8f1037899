import { z } from 'zod';
import { callDaemon } from '../../control/client.ts';
import { DEFAULT_CLAIM_TTL_MS } from '../../control/defaults.ts';
import { MAX_CLAIM_PATHS, MAX_CLAIM_TTL_MS } from '../../core/limits.ts';
import { name, text } from '../../protocol/values.ts';
import { formatCommitId } from '../../view/format.ts';
import { formatPathList, quoteText } from '../context/quote.ts';
import { resolveRepoPath, pathInput, markReadOnly, defineTool, type Tool } from './tool.ts';

const MINUTE_MS = 60_000;
const pathsInput = z.array(pathInput).max(MAX_CLAIM_PATHS);
const resolveRepoPaths = (mount: string, inputPaths: readonly string[]): string[] =>
  inputPaths.map((path) => resolveRepoPath(mount, path));

export const TEAM_TOOLS: Record<string, Tool> = {
  hive_context: markReadOnly(
    defineTool(
      "Who you are, which files are busy and why, others' changes, decisions, and what happened to your saves.",
      { full: z.boolean().default(false).describe('Do not truncate') },
      async (mount, args) => (await callDaemon(mount, 'context', args)).text,
    ),
  ),

  hive_claim: defineTool(
    'Reserve files or directories, all or none, so that nobody else changes them. Your writes renew the claim.',
    {
      paths: pathsInput.min(1),
      intent: text.describe('What you are doing. Others see it, and it becomes the commit subject'),
      minutes: z
        .number()
        .min(1)
        .max(MAX_CLAIM_TTL_MS / MINUTE_MS)
        .default(DEFAULT_CLAIM_TTL_MS / MINUTE_MS),
      wait: z.boolean().default(false).describe('Queue until they are free'),
    },
    async (mount, { paths: inputPaths, intent, minutes, wait }, callContext) => {
      const paths = resolveRepoPaths(mount, inputPaths);
      await callDaemon(
        mount,
        'claim',
        { paths, intent, ttlMs: Math.round(minutes * MINUTE_MS), wait },
        callContext.signal,
        callContext.releaseMutex,
      );
      return `Claimed ${formatPathList(paths)}.`;
    },
  ),

  hive_release: defineTool(
    'Release your claims on these paths, or all of your claims.',
    { paths: pathsInput.default([]) },
    async (mount, { paths }) => {
      const { released } = await callDaemon(mount, 'release', {
        paths: resolveRepoPaths(mount, paths),
        force: false,
      });
      return released.length > 0 ? `Released ${formatPathList(released)}.` : 'You held nothing there.';
    },
  ),

  hive_note: defineTool(
    "Tell everyone something. Decisions and questions stay in every agent's context until withdrawn.",
    { text: text.trim().min(1), kind: z.enum(['note', 'question', 'decision']).default('note') },
    async (mount, args) => `Added ${args.kind} ${(await callDaemon(mount, 'note', args)).id}.`,
  ),

  // No `paths` parameter: an explicit path would approve sending a withheld secret.
  hive_commit: defineTool(
    'Commit your own saves now.',
    { message: text.trim().min(1).optional() },
    async (mount, args) => {
      const { commits } = await callDaemon(mount, 'commit', { paths: [], ...args });
      return (
        commits
          .map(({ id, subject }) => `Committed ${formatCommitId(id)} ${quoteText(subject)}.`)
          .join('\n') || 'Nothing to commit.'
      );
    },
  ),

  hive_undo: defineTool(
    'Revert your last change, or the one with this ID. Later work by others is kept.',
    { id: name.optional() },
    async (mount, args) => {
      const { id, paths } = await callDaemon(mount, 'undo', args);
      return `Reverted the change to ${formatPathList(paths)}. Undoing ${id} restores it.`;
    },
  ),
};
