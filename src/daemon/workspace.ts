import type { CallerResolver } from '../agents/caller-resolver.ts';
import type { OpenRepo } from '../git/open-repo.ts';
import type { ControlArgs, ControlOp, ControlResults } from '../protocol/control.ts';
import type { HiveState } from '../protocol/state.ts';
import type { SyncServices } from '../sync/engine/services.ts';
import type { Remote } from '../sync/ports.ts';
import type { Team } from './team.ts';

export interface Daemon {
  readonly state: HiveState;
  /** Commits all pending saves, then unmounts. */
  shutDown(): Promise<void>;
  /** Resolves to true if the shutdown was graceful. */
  readonly ended: Promise<boolean>;
}

/** The dependencies of the request handlers. */
export interface Workspace {
  readonly sync: SyncServices;
  readonly callers: Remote<CallerResolver>;
  readonly repository: OpenRepo;
  readonly team: Team;
  readonly mountPoint: string;
  getState(actor: string): HiveState;
}

export interface RequestContext {
  readonly actor: string;
  readonly pid: number;
  /** Aborts when the client disconnects. */
  readonly signal: AbortSignal;
}

export type Handlers = {
  readonly [Op in ControlOp]: (
    args: ControlArgs<Op>,
    request: RequestContext,
  ) => ControlResults[Op] | Promise<ControlResults[Op]>;
};
