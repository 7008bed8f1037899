import type { CallerResolver } from '../agents/caller-resolver.ts';
import type { Mount } from '../fs/gate.ts';
import type { RunningMount } from '../fs/start.ts';
import type { GuardCommands } from '../guard/commands.ts';
import type { GuardEvent } from '../guard/events.ts';
import type { GeneratedDirectory } from '../guard/generated-directory.ts';
import type { EventBatch, RpcRequest } from '../guard/rpc-types.ts';
import type { Classifier } from '../paths/classifier.ts';
import type { Remote } from '../sync/ports.ts';

/** The main thread's RPC client for the objects on the serving thread. */
export class GuardClient {
  readonly guard = this.createProxy<GuardCommands>('guard');
  readonly callers = this.createProxy<CallerResolver>('callers');
  readonly generated = this.createProxy<GeneratedDirectory>('generated');
  readonly classifier = this.createProxy<Classifier>('classifier');
  readonly filesystem = this.createProxy<Pick<Mount, 'dropIdleObjects'>>('mount');
  private readonly pendingCalls: { resolve: (result: unknown) => void; reject: (error: Error) => void }[] =
    [];

  constructor(private readonly mount: RunningMount) {}

  listen(onEvents: (events: readonly GuardEvent[]) => void): void {
    this.mount.onMessage((message) => {
      const { events, response } = message as EventBatch;
      if (events.length > 0) onEvents(events);
      if (!response) return;
      const { resolve, reject } = this.pendingCalls.shift()!;
      if ('error' in response) reject(new Error(response.error));
      else resolve(response.result);
    });
  }

  private createProxy<Local>(target: RpcRequest['target']): Remote<Local> {
    const createMethod =
      (method: string) =>
      (...args: unknown[]): Promise<unknown> =>
        new Promise((resolve, reject) => {
          this.mount.post({ target, method, args } satisfies RpcRequest);
          this.pendingCalls.push({ resolve, reject });
        });
    return new Proxy({}, { get: (_, method: string) => createMethod(method) }) as Remote<Local>;
  }
}
