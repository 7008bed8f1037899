import { openSync, readFileSync, writeSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import {
  containsPath,
  getControlFilePath,
  findEnclosingMount,
  resolveRealPath,
  getWorkingDirectory,
} from '../../control/locate.ts';
import { MAX_CLAIM_PATHS, MAX_TEXT_CHARS } from '../../core/limits.ts';
import type { ControlArgs, ControlReply, ControlResults } from '../../protocol/control.ts';
import type { HookOutput } from './dialects.ts';
import type { HookCall } from './hook-call.ts';

/** Forwards `hook` to the daemon of the mount that the tool accesses. Outside a mount the output is empty. */
export function handleHook(hook: HookCall): HookOutput {
  const directory = resolve(getWorkingDirectory(), hook.directory ?? '');
  const inputPaths = [...new Set([...hook.writes, ...hook.reads])].slice(0, MAX_CLAIM_PATHS);
  const realPaths = new Map(inputPaths.map((path) => [path, resolveRealPath(resolve(directory, path))]));
  let mount: string | undefined;
  for (const path of realPaths.values()) mount ??= findEnclosingMount(dirname(path));
  mount ??= findEnclosingMount(resolveRealPath(directory));
  if (mount === undefined) return {};
  const toRepoPaths = (paths: readonly string[]): string[] =>
    paths
      .flatMap((path) => realPaths.get(path) ?? [])
      .flatMap((path) => (containsPath(mount, path) && path !== mount ? [path.slice(mount.length + 1)] : []));

  const { deny, context } = sendHookRequest(mount, {
    event: hook.event,
    session: hook.session?.slice(0, MAX_TEXT_CHARS),
    reads: toRepoPaths(hook.reads),
    writes: toRepoPaths(hook.writes),
    overwrites: toRepoPaths(hook.overwrites),
    command: hook.command?.slice(0, MAX_TEXT_CHARS),
    canTell: hook.dialect.contextEvents.includes(hook.event),
  });
  if (deny !== undefined) return hook.dialect.formatDenial(deny);
  return context === undefined ? {} : hook.dialect.formatContext(context, hook);
}

/**
 * Synchronous I/O: the control client's thread pool costs more than the request, and its error messages are
 * not needed.
 */
function sendHookRequest(mount: string, args: ControlArgs<'hook'>): ControlResults['hook'] {
  const control = openSync(getControlFilePath(mount), 'r+');
  writeSync(control, `${JSON.stringify({ op: 'hook', args })}\n`, 0);
  const reply = JSON.parse(readFileSync(control, 'utf8')) as ControlReply<'hook'>;
  if ('error' in reply) throw new Error(reply.error);
  return reply.result;
}
