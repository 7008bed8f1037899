import { BranchState } from './branch-state.ts';
import type { HostContext } from './host-context.ts';
import { handleBranchDeleted } from './retention.ts';
import type { Request, Session } from './session.ts';

const UNRELATED_HISTORY_MESSAGE =
  'This repo shares no history with the hive. Join from a clone of the same project.';

/** Admits the machine in `request`, or refuses it and closes `session`. */
export function handleJoin(
  context: HostContext,
  session: Session,
  request: Request<'join'>,
): Promise<void> | void {
  const { registry, ledger, branches, membership, store, epoch, shared } = context;
  const { machine, roots, branch } = request;
  if (session.machine && session.machine !== machine) {
    return session.refuse('One connection serves one machine. Upgrade Hive.');
  }
  if (shared && !registry.isRelated(machine, roots)) return session.refuse(UNRELATED_HISTORY_MESSAGE);
  session.machine = machine;
  ledger.unsubscribe(session);
  registry.addRoots(roots, { replace: !shared });
  if (branch !== null) {
    if (request.isNewToBranch) handleBranchDeleted(context, machine, branch);
    if (!branches.has(branch)) context.addBranch(BranchState.create(store, branch));
    branches.get(branch)!.state.addTrackingMachine(machine);
  }
  return membership.join(session, request, () => {
    sendSnapshot(context, session);
    const position = request.ledger?.epoch === epoch ? request.ledger.position : 0;
    ledger.subscribe(session, position).catch(() => session.close());
  });
}

function sendSnapshot(
  { membership, epoch, shared, clock, registry, ledger }: HostContext,
  session: Session,
): void {
  const branch = membership.getBranch(session.machine);
  const state = branch?.state;
  session.send({
    type: 'snapshot',
    epoch,
    shared,
    now: clock.now(),
    branch: state?.name ?? null,
    seq: state?.seq ?? 0,
    head: state?.head ?? null,
    overlay: [...(state?.overlay.values() ?? [])],
    locks: [...(state?.lockTable.locks.values() ?? [])],
    ...(branch?.locks.getClaimsAndWaiters() ?? { claims: [], waiters: [] }),
    peers: shared ? registry.listPeers(session.machine) : [],
    openNotes: ledger.listOpenNotes(),
  });
}
