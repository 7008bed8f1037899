import { MessageChannel, receiveMessageOnPort, Worker, type MessagePort } from 'node:worker_threads';
import { LRUCache } from 'lru-cache';
import { getProgramPath } from '../core/programs.ts';
import type { Invocation } from './invocation.ts';
import { getProcessKey, type ProcessStat } from './process.ts';

export interface InspectorData {
  readonly port: MessagePort;
  /** A single shared counter: the number of responses sent. */
  readonly responseCount: Int32Array;
  readonly wakeupFd: number;
}

export interface InspectRequest {
  readonly key: string;
  readonly pid: number;
}

export interface InspectResponse {
  readonly key: string;
  readonly invocation: Invocation;
}

/** Delegates the `/proc` reads that could deadlock the serving thread to a worker. Needs no event loop. */
export class Inspector {
  readonly #port: MessagePort;
  readonly #responseCount = new Int32Array(new SharedArrayBuffer(4));
  readonly #pendingKeys = new Set<string>();
  readonly #responses = new LRUCache<string, Invocation>({ max: 1024 });

  constructor(wakeupFd: number) {
    const { port1, port2 } = new MessageChannel();
    const workerData: InspectorData = { port: port2, responseCount: this.#responseCount, wakeupFd };
    new Worker(getProgramPath('inspector'), { workerData, transferList: [port2] }).unref();
    this.#port = port1;
  }

  /**
   * Returns undefined if the response takes longer than `timeoutMs`. `wakeupFd` is signaled when it arrives.
   */
  inspect(stat: ProcessStat, timeoutMs: number): Invocation | undefined {
    const key = `${getProcessKey(stat)} ${stat.isForkWithoutExec} ${stat.layout}`;
    this.#receiveResponses();
    if (this.#responses.has(key) || this.#pendingKeys.has(key)) return this.#responses.get(key);
    this.#pendingKeys.add(key);
    this.#port.postMessage({ key, pid: stat.pid } satisfies InspectRequest);
    const deadline = performance.now() + timeoutMs;
    for (;;) {
      const responseCount = Atomics.load(this.#responseCount, 0);
      this.#receiveResponses();
      const remainingMs = deadline - performance.now();
      if (!this.#pendingKeys.has(key) || remainingMs <= 0) return this.#responses.get(key);
      Atomics.wait(this.#responseCount, 0, responseCount, remainingMs);
    }
  }

  clearCache(): void {
    this.#responses.clear();
  }

  #receiveResponses(): void {
    for (let next; (next = receiveMessageOnPort(this.#port));) {
      const { key, invocation } = next.message as InspectResponse;
      this.#pendingKeys.delete(key);
      this.#responses.set(key, invocation);
    }
  }
}
