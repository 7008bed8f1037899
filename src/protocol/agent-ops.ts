import { z } from 'zod';
import { MAX_CLAIM_PATHS, MAX_CONSOLE_CHARS, MAX_PATH_BYTES } from '../core/limits.ts';
import { LEASE_NAME, LEASE_NAME_RULE } from './lease.ts';
import { count, name, text } from './values.ts';

const paths = z.array(z.string().max(MAX_PATH_BYTES)).max(MAX_CLAIM_PATHS);
const lease = name.regex(LEASE_NAME, LEASE_NAME_RULE);
const hookEvent = z.enum(['start', 'turn', 'before', 'after', 'failed', 'stop', 'end']);
export type HookEvent = z.infer<typeof hookEvent>;

/** The part of the control protocol that hooks, MCP and leases use. */
export const agentArgs = {
  context: z.object({ full: z.boolean() }),
  hook: z.object({
    event: hookEvent,
    session: text.optional(),
    reads: paths,
    writes: paths,
    overwrites: paths,
    command: text.optional(),
    /** Whether text can reach the model at this event. If not, news is kept for later. */
    canTell: z.boolean(),
  }),
  /** Makes the calling process part of one session, where an agent's server runs several. */
  session: z.object({ id: text }),
  /** The lease lasts until `leaseEnd`, or until the calling process exits. */
  leaseTake: z.object({ name: lease, command: text, wait: z.boolean() }),
  leaseFeed: z.object({ name: lease, output: z.string().max(MAX_CONSOLE_CHARS) }),
  leaseEnd: z.object({ name: lease }),
  /** Returns once the lease has ended. */
  leaseStop: z.object({ name: lease, force: z.boolean() }),
  /** Output from position `after` on. */
  leaseConsole: z.object({ name: lease, after: count }),
  leaseCommands: z.object({}),
  agentHealth: z.object({}),
};

export interface AgentResults {
  context: { readonly text: string };
  hook: { readonly deny?: string; readonly context?: string };
  session: Record<string, never>;
  leaseTake: { readonly actor: string };
  /** `stop` says why the command must end. */
  leaseFeed: { readonly stop?: string };
  leaseEnd: Record<string, never>;
  leaseStop: Record<string, never>;
  leaseConsole: { readonly output: string; readonly next: number; readonly running: boolean };
  /** From the settings `hive.lease.NAME.command`, by name. */
  leaseCommands: Readonly<Record<string, string>>;
  /** Actors whose server may run several sessions, with no hook to tell them apart. */
  agentHealth: { readonly mergedSessions: readonly string[] };
}
