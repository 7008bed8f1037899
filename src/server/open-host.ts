import { randomUUID } from 'node:crypto';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { systemClock } from '../core/clock.ts';
import { UserError } from '../core/errors.ts';
import { readIfPresent } from '../core/read-if-present.ts';
import { DEFAULT_PORT, getReachableAddresses } from '../link/address.ts';
import { connectInMemory } from '../link/in-memory.ts';
import { formatInvite, type HostKey } from '../link/invite.ts';
import { type Listener, listenForMachines } from '../link/listen.ts';
import { migrateHostStore } from '../migration/host-store.ts';
import type { ChannelToHost } from '../protocol/channel.ts';
import { openStore, type OpenedStore } from '../store/open-store.ts';
import { readHostKey, writeNewHostKey } from './host-key.ts';
import { Host } from './host.ts';
import { validateRefUpdate } from './ref-update-validator.ts';

/**
 * Opens the LevelDB store `db` in `directory`. The files `key` and `address` are outside it, so they survive
 * its replacement.
 */
export async function openHost(directory: string): Promise<RunningHost> {
  await mkdir(directory, { recursive: true, mode: 0o700 });
  const store = await openStore(join(directory, 'db'));
  try {
    await migrateHostStore(store);
    const savedAddress = (await readIfPresent(join(directory, 'address')))?.toString() || undefined;
    const shared = savedAddress !== undefined;
    const host = await Host.open({ store, clock: systemClock, validateRefUpdate, newId: randomUUID, shared });
    return new RunningHost(directory, store, host, savedAddress);
  } catch (error) {
    await store.close();
    throw error;
  }
}

export class RunningHost {
  readonly #keyFile: string;
  readonly #addressFile: string;
  readonly #store: OpenedStore;
  readonly #host: Host;
  #savedAddress: string | undefined;
  #listening: { readonly listener: Listener; key: HostKey } | undefined;
  #lastOperation: Promise<unknown> = Promise.resolve();

  constructor(directory: string, store: OpenedStore, host: Host, savedAddress: string | undefined) {
    this.#keyFile = join(directory, 'key');
    this.#addressFile = join(directory, 'address');
    this.#store = store;
    this.#host = host;
    this.#savedAddress = savedAddress;
  }

  /** The listening address, or null if the host is not listening. */
  get address(): string | null {
    return this.#listening?.listener.address ?? null;
  }

  /** The path that a corrupt database was moved to. */
  get quarantinePath(): string | undefined {
    return this.#store.quarantinePath;
  }

  connect(): ChannelToHost {
    return connectInMemory((channel) => this.#host.accept(channel));
  }

  /** `address` defaults to the saved address, then to all interfaces. */
  listen(address?: string): Promise<{ address: string; invite: string }> {
    return this.#runExclusive(async () => {
      const requestedAddress = address ?? this.#savedAddress ?? `0.0.0.0:${DEFAULT_PORT}`;
      const previous = this.address;
      if (requestedAddress !== previous) {
        await this.#closeListener();
        await this.#openListener(requestedAddress).catch(async (error: unknown) => {
          if (previous) await this.#openListener(previous);
          throw error;
        });
      }
      return { address: this.address ?? requestedAddress, invite: this.#buildInvite() };
    });
  }

  async resume(): Promise<void> {
    if (this.#savedAddress) await this.listen();
  }

  /** Also deletes the key, so that existing invites stay invalid if the host listens again. */
  stopListening(): Promise<void> {
    return this.#runExclusive(async () => {
      await this.#closeListener();
      await rm(this.#addressFile, { force: true });
      await rm(this.#keyFile, { force: true });
      this.#savedAddress = undefined;
      this.#host.setShared(false);
    });
  }

  invite(rotate: boolean): Promise<string> {
    return this.#runExclusive(async () => {
      if (rotate && this.#listening) {
        this.#listening.key = await writeNewHostKey(this.#keyFile, this.#listening.key);
        this.#listening.listener.rekey(this.#listening.key);
      }
      return this.#buildInvite();
    });
  }

  close(): Promise<void> {
    return this.#runExclusive(async () => {
      await this.#host.close();
      await this.#closeListener();
      await this.#store.close();
    });
  }

  #buildInvite(): string {
    if (!this.#listening) throw new UserError('This hive is not open to others. Run `hive host` first.');
    const { key, listener } = this.#listening;
    return formatInvite({ ...key, addresses: getReachableAddresses(listener.address) });
  }

  async #openListener(address: string): Promise<void> {
    const key = (await readHostKey(this.#keyFile)) ?? (await writeNewHostKey(this.#keyFile));
    const listener = await listenForMachines(address, key, (channel) => this.#host.accept(channel));
    this.#listening = { listener, key };
    this.#host.setShared(true);
    if (this.#savedAddress !== listener.address) await writeFile(this.#addressFile, listener.address);
    this.#savedAddress = listener.address;
  }

  async #closeListener(): Promise<void> {
    await this.#listening?.listener.close();
    this.#listening = undefined;
  }

  #runExclusive<T>(operation: () => Promise<T>): Promise<T> {
    const result = this.#lastOperation.then(operation);
    this.#lastOperation = result.catch(() => {});
    return result;
  }
}
