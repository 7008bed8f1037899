import { randomUUID } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { MAX_CAPTURE_BYTES } from '../core/limits.ts';
import type { GuardCommands } from '../guard/commands.ts';
import type { FileWrite } from '../guard/events.ts';
import type { Remote } from '../sync/ports.ts';

/** Wraps `guard` to write large content to `stagingDirectory` first, so that the serving thread only renames it. */
export function withStaging(guard: Remote<GuardCommands>, stagingDirectory: string): Remote<GuardCommands> {
  const applyWrites: Remote<GuardCommands>['applyWrites'] = async (writes, eventSequence) => {
    const stagedFiles: string[] = [];
    const stageWrite = async (write: FileWrite): Promise<FileWrite> => {
      if (!isLargeWrite(write)) return write;
      const { mode, bytes } = write.content;
      const file = join(stagingDirectory, randomUUID());
      stagedFiles.push(file);
      await writeFile(file, bytes, { mode: 0o600 });
      return { ...write, content: { mode, staged: file } };
    };
    if (!writes.some(isLargeWrite)) return guard.applyWrites(writes, eventSequence);
    try {
      return await guard.applyWrites(await Promise.all(writes.map(stageWrite)), eventSequence);
    } finally {
      for (const file of stagedFiles) void rm(file, { force: true });
    }
  };
  return new Proxy(guard, {
    get: (target, method) => (method === 'applyWrites' ? applyWrites : Reflect.get(target, method)),
  });
}

function isLargeWrite(
  write: FileWrite,
): write is FileWrite & { content: Extract<FileWrite['content'], { bytes: unknown }> } {
  const { content } = write;
  return (
    content !== null &&
    'bytes' in content &&
    content.mode !== '120000' &&
    content.bytes.length > MAX_CAPTURE_BYTES
  );
}
