import { relative, resolve } from 'node:path';
import { z } from 'zod';
import { containsPath, resolveRealPath } from '../../control/locate.ts';
import { UserError } from '../../core/errors.ts';
import { MAX_PATH_BYTES } from '../../core/limits.ts';

export interface ToolCallContext {
  readonly signal: AbortSignal;
  /** Lets other calls run. Call it when this one has only waiting left. */
  readonly releaseMutex: () => void;
}

export interface Tool {
  readonly description: string;
  readonly input: z.ZodObject;
  readonly readOnly: boolean;
  /** Returns the text for the model. */
  run(mount: string, args: never, callContext: ToolCallContext): Promise<string>;
}

export function defineTool<Shape extends z.ZodRawShape>(
  description: string,
  shape: Shape,
  run: (mount: string, args: z.infer<z.ZodObject<Shape>>, callContext: ToolCallContext) => Promise<string>,
): Tool {
  return { description, input: z.object(shape), readOnly: false, run };
}

export function markReadOnly(base: Tool): Tool {
  return { ...base, readOnly: true };
}

export const pathInput = z.string().min(1).max(MAX_PATH_BYTES).describe("Absolute, or from the repo's root");

/**
 * Rejects a path that resolves outside `mount`, symlinks included: the server runs outside the agent's
 * sandbox.
 */
export function resolveRepoPath(mount: string, inputPath: string): string {
  const path = resolveRealPath(resolve(mount, inputPath));
  if (containsPath(mount, path)) return relative(mount, path);
  throw new UserError(`${inputPath} is outside the mount ${mount}. Name a path inside it.`);
}
