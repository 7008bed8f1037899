import type { ChannelToMachine } from '../protocol/channel.ts';
import { type HostOptions, type HostContext, openHostContext } from './host-context.ts';
import { pruneExpired } from './retention.ts';
import { routeMessage } from './route.ts';
import { Session } from './session.ts';
import { Timer } from './timer.ts';

const INITIAL_PRUNE_DELAY_MS = 60_000;
const PRUNE_INTERVAL_MS = 60 * 60_000;

/**
 * The authority for locks, overlays and branch heads. All I/O, time and randomness are injected through
 * `HostOptions`.
 */
export class Host {
  readonly #context: HostContext;
  readonly #pruneTimer: Timer;
  readonly #sessions = new Set<Session>();
  #closed = false;

  private constructor(context: HostContext) {
    this.#context = context;
    // Machines work offline until the store is writable again.
    context.store.onFailure = () => this.#closeSessions();
    this.#pruneTimer = new Timer(context.clock, () => {
      this.#pruneTimer.set(PRUNE_INTERVAL_MS);
      pruneExpired(context);
    });
    this.#pruneTimer.set(INITIAL_PRUNE_DELAY_MS);
  }

  static async open(options: HostOptions): Promise<Host> {
    return new Host(await openHostContext(options));
  }

  accept(channel: ChannelToMachine): void {
    const { store, clock, ledger, fetchHandler, membership } = this.#context;
    const session: Session = new Session(channel, store, clock, () => {
      this.#sessions.delete(session);
      ledger.unsubscribe(session);
      fetchHandler.removeSession(session);
      membership.handleDisconnect(session);
    });
    this.#sessions.add(session);
    const activity = (): void => void (session.lastSeenAt = clock.now());
    channel.listen({
      message: (message) => {
        activity();
        if (!session.isOpen) return;
        if (message.type === 'ping') session.send({ type: 'pong' });
        else session.enqueue(() => routeMessage(this.#context, session, message));
      },
      activity,
      closed: () => session.close(),
    });
    if (this.#closed || store.isFailing) {
      session.close();
      channel.close();
    }
  }

  setShared(shared: boolean): void {
    if (shared === this.#context.shared) return;
    this.#context.shared = shared;
    this.#closeSessions();
  }

  async close(): Promise<void> {
    const { membership, branches, store } = this.#context;
    this.#closed = true;
    this.#closeSessions();
    this.#pruneTimer.clear();
    membership.close();
    for (const branch of branches.values()) branch.locks.close();
    await store.close();
  }

  #closeSessions(): void {
    for (const session of this.#sessions) session.close();
  }
}
