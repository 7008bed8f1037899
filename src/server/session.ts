import type { Clock } from '../core/clock.ts';
import { type ChannelToMachine, MACHINE_TIMEOUT_MS } from '../protocol/channel.ts';
import type { HostMessage, MachineMessage, MessageOf } from '../protocol/messages.ts';
import { Timer } from './timer.ts';
import type { WriteBehindStore } from './write-behind-store.ts';

export type Request<Type extends MachineMessage['type']> = MessageOf<MachineMessage, Type>;

/** One machine's connection. Outgoing messages are delayed until all earlier writes are persisted. */
export class Session {
  /** The machine's id, from its first `join`. */
  machine = '';
  lastSeenAt: number;
  #isOpen = true;
  readonly #channel: ChannelToMachine;
  readonly #store: WriteBehindStore;
  readonly #idleTimer: Timer;
  readonly #onClose: () => void;
  readonly #inbox: (() => Promise<void> | void)[] = [];
  #isProcessing = false;
  readonly #transfers = { blobs: Promise.resolve(), packs: Promise.resolve() };

  constructor(channel: ChannelToMachine, store: WriteBehindStore, clock: Clock, onClose: () => void) {
    this.#channel = channel;
    this.#store = store;
    this.#onClose = onClose;
    this.lastSeenAt = clock.now();
    this.#idleTimer = new Timer(clock, () => {
      const remainingMs = this.lastSeenAt + MACHINE_TIMEOUT_MS - clock.now();
      if (remainingMs > 0) this.#idleTimer.set(remainingMs);
      else this.close();
    });
    this.#idleTimer.set(MACHINE_TIMEOUT_MS);
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  send(message: HostMessage): void {
    if (this.#isOpen) this.#store.runAfterFlush(() => this.#channel.send(message));
  }

  sendBatched(message: HostMessage): void {
    if (this.#isOpen) this.#store.runAfterFlush(() => this.#channel.sendBatched(message));
  }

  sendBulk(message: HostMessage): void {
    if (this.#isOpen) this.#store.runAfterFlush(() => this.#channel.sendBulk(message));
  }

  async waitForDrain(): Promise<void> {
    await this.#store.write([]);
    await this.#channel.drained?.();
  }

  /** Runs tasks in FIFO order: synchronously, unless an earlier task's promise is pending. */
  enqueue(task: () => Promise<void> | void): void {
    this.#inbox.push(task);
    if (!this.#isProcessing) this.#processInbox();
  }

  /**
   * Runs one transfer per `kind` at a time and waits for the channel to drain, which bounds buffered data.
   */
  enqueueTransfer(kind: 'blobs' | 'packs', task: () => Promise<void>): void {
    this.#transfers[kind] = this.#transfers[kind]
      .then(() => (this.#isOpen ? task() : undefined))
      .then(() => this.waitForDrain())
      .catch(() => this.close());
  }

  refuse(reason: string): void {
    this.send({ type: 'refused', reason });
    this.close();
  }

  close(): void {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    this.#idleTimer.clear();
    if (this.#store.isFailing) this.#channel.close();
    else this.#store.runAfterFlush(() => this.#channel.close());
    this.#onClose();
  }

  #processInbox(): void {
    this.#isProcessing = true;
    while (this.#isOpen && this.#inbox.length > 0) {
      const pending = this.#inbox.shift()?.();
      if (pending) return void pending.catch(() => this.close()).then(() => this.#processInbox());
    }
    this.#isProcessing = false;
  }
}
