import type { HostMessage } from '../protocol/messages.ts';
import type { Session } from './session.ts';

/** The sessions that receive broadcasts, keyed by machine id. */
export class Subscribers extends Map<string, Session> {
  includes(session: Session): boolean {
    return this.get(session.machine) === session;
  }

  broadcast(message: HostMessage, exceptMachine?: string): void {
    for (const [machine, session] of this) if (machine !== exceptMachine) session.sendBatched(message);
  }
}
