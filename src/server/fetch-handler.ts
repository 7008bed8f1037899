import type { Clock } from '../core/clock.ts';
import type { PackCache } from './pack-cache.ts';
import type { Request, Session } from './session.ts';

const RELAY_TIMEOUT_MS = 5 * 60_000;

interface Relay {
  readonly want: string;
  readonly response: Promise<Uint8Array[]>;
  readonly complete: (packs: Uint8Array[]) => void;
}

/** Serves `fetch` requests from the pack cache, or by relaying them to another machine. */
export class FetchHandler {
  readonly #packCache: PackCache;
  readonly #clock: Clock;
  /** At most one relayed request per source, because a `packs` response does not identify the requester. */
  readonly #relays = new Map<Session, Relay>();
  readonly #lastServed = new WeakMap<Session, string>();

  constructor(packCache: PackCache, clock: Clock) {
    this.#packCache = packCache;
    this.#clock = clock;
  }

  /** `sources` are the sessions to relay to, in order of preference. */
  async fetch(session: Session, request: Request<'fetch'>, sources: readonly Session[]): Promise<void> {
    const { want, haves } = request;
    // A repeated request may mean that the cached packs were insufficient.
    const isRepeat = this.#lastServed.get(session) === want;
    this.#lastServed.set(session, want);
    let packs = isRepeat ? [] : await this.#packCache.findChain(want, haves);
    for (const source of sources) {
      if (packs.length === 0 && session.isOpen) packs = await this.#relayRequest(source, request);
    }
    if (packs.length === 0 && isRepeat) packs = await this.#packCache.findChain(want, haves);
    session.sendBulk({ type: 'packs', want, packs });
  }

  handlePacks(source: Session, { want, packs }: Request<'packs'>): void {
    const relay = this.#relays.get(source);
    if (relay?.want === want) relay.complete(packs);
  }

  removeSession(source: Session): void {
    this.#relays.get(source)?.complete([]);
  }

  async #relayRequest(source: Session, request: Request<'fetch'>): Promise<Uint8Array[]> {
    while (this.#relays.has(source)) await this.#relays.get(source)?.response;
    if (!source.isOpen) return [];
    let resolve: (packs: Uint8Array[]) => void;
    const response = new Promise<Uint8Array[]>((resolveResponse) => (resolve = resolveResponse));
    const cancelTimeout = this.#clock.after(RELAY_TIMEOUT_MS, () => complete([]));
    const complete = (packs: Uint8Array[]): void => {
      cancelTimeout();
      this.#relays.delete(source);
      resolve(packs);
    };
    this.#relays.set(source, { want: request.want, response, complete });
    source.send(request);
    return response;
  }
}
