import type { MachineMessage } from '../protocol/messages.ts';
import { receiveBlob, receiveSaves, serveBlob } from './blob-handler.ts';
import type { Branch } from './branch.ts';
import type { HostContext } from './host-context.ts';
import { handleJoin } from './join.ts';
import { recordEvents } from './record-events.ts';
import { handleBranchList, purgePath } from './retention.ts';
import type { Request, Session } from './session.ts';

/**
 * Dispatches `message` to its handler. A returned promise delays the session's next message until it settles.
 */
export function routeMessage(
  context: HostContext,
  session: Session,
  message: Exclude<MachineMessage, { type: 'ping' }>,
): Promise<void> | void {
  if (message.type === 'join') return handleJoin(context, session, message);
  const { membership, registry, blobs, fetchHandler } = context;
  const { machine } = session;
  if (!machine) return session.refuse('A machine must join before anything else. Upgrade Hive.');
  const branch = membership.getBranch(machine);
  switch (message.type) {
    case 'leave':
      return membership.leave(session);
    case 'report':
      if (message.branches) handleBranchList(context, machine, new Set(message.branches));
      return registry.update(machine, { report: message.report, lastSeenAt: session.lastSeenAt });
    case 'record':
      return recordEvents(context, session, message.events);
    case 'signal':
      return registry.connected.broadcast({ ...message, machine }, machine);
    case 'blob':
      return receiveBlob(blobs, session, message);
    case 'get-blob':
      return serveBlob(blobs, session, message.blob);
    case 'purge':
      return purgePath(context, message, branch !== undefined);
    case 'fetch':
      return handleFetch(context, session, message, branch);
    case 'packs':
      return fetchHandler.handlePacks(session, message);
    case 'save':
      return branch ? receiveSaves(blobs, session, message, branch) : session.close();
    default:
      if (branch) return branch.handle(session, message);
      // Without a branch there is no valid response. Close the session so that the client does not wait for
      // one.
      if ('id' in message && message.type !== 'cancel') session.close();
  }
}

function handleFetch(
  { registry, fetchHandler }: HostContext,
  session: Session,
  request: Request<'fetch'>,
  branch: Branch | undefined,
): void {
  const sessionsAtCommit = [...registry.connected.values()].filter(
    ({ machine }) => registry.machines.get(machine)?.report.head === request.want,
  );
  const sources = new Set([...sessionsAtCommit, ...(branch?.subscribers.values() ?? [])]);
  sources.delete(session);
  session.enqueueTransfer('packs', () => fetchHandler.fetch(session, request, [...sources]));
}
