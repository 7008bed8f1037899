import { hash } from 'node:crypto';
import type { HiveState } from '../protocol/state.ts';
import type { RequestContext, Workspace } from './workspace.ts';

/**
 * Returns the state once its revision differs from `after`. The revision is a content hash: the notifier's
 * also increments on requests, so a client long-polling on it would wake itself in a loop.
 */
export async function waitForStateChange(
  workspace: Workspace,
  after: number | undefined,
  { actor, signal }: RequestContext,
): Promise<HiveState> {
  const { sync } = workspace;
  for (;;) {
    const { revision: machineRevision, ...content } = workspace.getState(actor);
    const revision = hash('sha1', JSON.stringify(content), 'buffer').readUIntBE(0, 6);
    if (revision !== after) return { revision, ...content };
    await sync.notifier.waitUntil(() => sync.notifier.revision !== machineRevision, { signal });
    signal.throwIfAborted();
  }
}
