import type { ControlArgs } from '../protocol/control.ts';
import type { ControlClient } from './control-client.ts';
import type { Item } from './items.ts';
import { type Loader, startLoader, type LoadResult } from './loader.ts';
import { formatConsoleOutput, formatPatch } from './patch.ts';
import { type Line, createSpan } from './span.ts';

const DIFF_RELOAD_INTERVAL_MS = 500;
const CONSOLE_RELOAD_INTERVAL_MS = 1000;

/** The source of the text below an item's properties: a diff or a lease's console output. */
export type BodySource = { readonly diff: ControlArgs<'diff'> } | { readonly lease: string };

export function getBodySource(item: Item): BodySource | undefined {
  switch (item.type) {
    case 'actor':
      return { diff: { actor: item.actor.name } };
    case 'file':
      // A claim may cover a directory, so use the diff of the actor's task instead of one path's.
      return { diff: item.file.kind === 'claim' ? { actor: item.file.actor } : { path: item.file.path } };
    case 'event':
      return item.event.undoable ? { diff: { id: item.event.id } } : undefined;
    case 'conflict':
      return { diff: { id: item.conflict.id } };
    case 'lease':
      return { lease: item.lease.name };
    default:
      return undefined;
  }
}

/** Calls `onLines` whenever the text of `source` changes. The caller must call `refresh` on each state change. */
export function watchBody(
  callDaemon: ControlClient,
  source: BodySource,
  onLines: (lines: readonly Line[]) => void,
): Loader {
  const isConsole = 'lease' in source;
  const loadText = async (signal: AbortSignal): Promise<string> =>
    isConsole
      ? (await callDaemon('leaseConsole', { name: source.lease, after: 0 }, signal)).output
      : (await callDaemon('diff', source.diff, signal)).patch;

  let previousText: string | undefined;
  const loader = startLoader(
    loadText,
    emitIfChanged,
    isConsole ? CONSOLE_RELOAD_INTERVAL_MS : DIFF_RELOAD_INTERVAL_MS,
  );
  function emitIfChanged(result: LoadResult<string>): void {
    // Console output does not increment the state's revision, so it must be polled.
    if (isConsole) loader.refresh();
    const text = 'error' in result ? result.error : result.value;
    if (text === previousText) return;
    previousText = text;
    if ('error' in result) onLines([[createSpan(text, 'muted')]]);
    else if (text === '') onLines([[createSpan(isConsole ? 'No output yet.' : 'No changes.', 'muted')]]);
    else onLines(isConsole ? formatConsoleOutput(text) : formatPatch(text));
  }
  return loader;
}
