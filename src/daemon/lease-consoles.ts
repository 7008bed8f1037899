import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { parseJson } from '../agents/hooks/payload.ts';
import { UserError } from '../core/errors.ts';
import { MAX_CONSOLE_CHARS } from '../core/limits.ts';
import type { ControlResults } from '../protocol/control.ts';
import { getLeasePath } from '../protocol/lease.ts';
import { type Claim, count } from '../protocol/values.ts';
import type { SyncServices } from '../sync/engine/services.ts';

const REPLAY_TIMEOUT_MS = 1000;

/** A chunk of lease output. `end` is its end offset, in characters, from the start of the command's output. */
const outputChunkSchema = z.object({ text: z.string().max(MAX_CONSOLE_CHARS), end: count });
type OutputChunk = z.infer<typeof outputChunkSchema>;

/** Buffers the most recent output of each local or remote lease. The output is never persisted. */
export class LeaseConsoles {
  private readonly outputs = new LRUCache<string, OutputChunk>({ max: 64 });

  constructor(private readonly sync: SyncServices) {
    sync.signalListeners.push(({ topic, lease, bytes, machine: sender }) => {
      const holder = findLeaseClaim(sync, lease)?.machine;
      if (topic === 'replay' && holder === sync.machineId)
        this.broadcastChunk(lease, this.outputs.get(lease) ?? { text: '', end: 0 });
      if (topic !== 'output' || holder !== sender) return;
      const { data } = outputChunkSchema.safeParse(parseJson(Buffer.from(bytes).toString()));
      if (data) this.storeChunk(lease, data);
      sync.notifier.notify();
    });
  }

  resetOutput(name: string): void {
    this.outputs.delete(name);
    this.appendOutput(name, '');
  }

  appendOutput(name: string, text: string): void {
    const chunk = { text, end: (this.outputs.get(name)?.end ?? 0) + text.length };
    this.storeChunk(name, chunk);
    this.broadcastChunk(name, chunk);
  }

  async readOutput(name: string, after: number): Promise<ControlResults['leaseConsole']> {
    const claim = findLeaseClaim(this.sync, name);
    if (after === 0 && claim && claim.machine !== this.sync.machineId) await this.requestReplay(name);
    const output = this.outputs.get(name);
    if (!claim && !output) throw createLeaseNotHeldError(name);
    const { text = '', end = 0 } = output ?? {};
    const unreadLength = after > end ? end : end - after;
    const running = findLeaseClaim(this.sync, name) !== undefined;
    return { output: text.slice(Math.max(text.length - unreadLength, 0)), next: end, running };
  }

  /** Requests the holder's buffered output, because this machine may have joined after the command started. */
  private async requestReplay(name: string): Promise<void> {
    const previous = this.outputs.get(name);
    await this.sync.egress.sendSignal('replay', name, '');
    const isReplayed = (current?: OutputChunk): boolean =>
      current !== undefined &&
      current !== previous &&
      current.text.length === Math.min(current.end, MAX_CONSOLE_CHARS);
    await this.sync.notifier.waitUntil(() => isReplayed(this.outputs.get(name)), {
      timeoutMs: REPLAY_TIMEOUT_MS,
    });
  }

  private storeChunk(name: string, { text, end }: OutputChunk): void {
    const stored = this.outputs.get(name);
    const prefix = stored?.end === end - text.length ? stored.text : '';
    this.outputs.set(name, { text: (prefix + text).slice(-MAX_CONSOLE_CHARS), end });
  }

  private broadcastChunk(lease: string, output: OutputChunk): void {
    if (this.sync.host.peers.size === 0) return;
    this.sync.egress.sendSignal('output', lease, JSON.stringify(output)).catch(this.sync.onError);
  }
}

export function findLeaseClaim({ claims }: SyncServices, name: string): Claim | undefined {
  return claims.list().find(({ path }) => path === getLeasePath(name));
}

export function createLeaseNotHeldError(name: string): UserError {
  return new UserError(`Nobody holds the lease ${name}. "hive status" lists the leases.`);
}
