import { open, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { callDaemon } from '../../control/client.ts';
import { UserError } from '../../core/errors.ts';
import { replaceOnce } from './replace-once.ts';
import { resolveRepoPath, pathInput, markReadOnly, defineTool, type Tool } from './tool.ts';

const MAX_READ_CHARS = 60_000;

export const FILE_TOOLS: Record<string, Tool> = {
  hive_read: markReadOnly(
    defineTool(
      'Read the newest text of a shared file.',
      { path: pathInput, line: z.number().int().min(1).default(1).describe('The first line to return') },
      async (mount, { path: inputPath, line }) => {
        const path = await resolveSharedTextFile(mount, inputPath);
        await runPreToolHook(mount, { reads: [path] });
        const rest = (await readFile(join(mount, path), 'utf8'))
          .split('\n')
          .slice(line - 1)
          .join('\n');
        if (rest.length <= MAX_READ_CHARS) return rest;
        const page = rest.slice(0, rest.lastIndexOf('\n', MAX_READ_CHARS) + 1 || MAX_READ_CHARS);
        return `${page}\n[Truncated. Continue from line ${line + page.trimEnd().split('\n').length}.]`;
      },
    ),
  ),

  hive_edit: defineTool(
    'Replace text that occurs exactly once in a shared file as it is now. Changes by others are kept.',
    { path: pathInput, find: z.string().min(1).describe('The exact text to replace'), replace: z.string() },
    async (mount, { path: inputPath, find, replace }) => {
      const path = await resolveSharedTextFile(mount, inputPath);
      await runPreToolHook(mount, { writes: [path] });
      const content = await readFile(join(mount, path));
      replaceOnce(content, find, replace);
      // The write handle holds the lock, so the edit is applied to this second read.
      const file = await open(join(mount, path), 'r+');
      try {
        const edited = replaceOnce(await file.readFile(), find, replace);
        for (let offset = 0; offset < edited.length;)
          offset += (await file.write(edited, offset, edited.length - offset, offset)).bytesWritten;
        await file.truncate(edited.length);
      } finally {
        await file.close();
      }
      return `Edited ${path}.`;
    },
  ),
};

/** The daemon rejects private and local paths, including `.git`. */
async function resolveSharedTextFile(mount: string, inputPath: string): Promise<string> {
  const path = resolveRepoPath(mount, inputPath);
  const { text } = await callDaemon(mount, 'file', { path });
  if (text === null) throw new UserError(`${path} is binary or very large. Use your own tools on it.`);
  return path;
}

async function runPreToolHook(mount: string, access: { reads?: string[]; writes?: string[] }): Promise<void> {
  const noAccess = { reads: [], writes: [], overwrites: [] };
  const { deny } = await callDaemon(mount, 'hook', {
    event: 'before',
    canTell: false,
    ...noAccess,
    ...access,
  });
  if (deny !== undefined) throw new UserError(deny);
}
