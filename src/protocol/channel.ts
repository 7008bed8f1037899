import type { HostMessage, MachineMessage } from './messages.ts';

/** One connection. Messages are validated, and delivered once and in order until the channel closes. */
export interface Channel<Out, In> {
  send(message: Out): void;
  /** For broadcasts. Ordered with `send`, but delayed by a few milliseconds under load. */
  sendBatched(message: Out): void;
  /** For large payloads. Does not block other messages, so it may arrive after later ones. */
  sendBulk(message: Out): void;
  /** For backpressure. Resolves when the send queue is empty or the channel has closed. */
  drained?(): Promise<void>;
  close(): void;
  /** Called once, before the first message is delivered. */
  listen(listener: ChannelListener<In>): void;
}

export interface ChannelListener<In> {
  message(message: In): void;
  /** Called for each fragment of an incomplete message, which shows that the peer is alive. */
  activity(): void;
  /** `refusal` is set if a retry cannot succeed: a wrong invite or protocol version. */
  closed(refusal?: string): void;
}

export type ChannelToHost = Channel<MachineMessage, HostMessage>;
export type ChannelToMachine = Channel<HostMessage, MachineMessage>;

export const PING_INTERVAL_MS = 500;
/** A machine goes offline after receiving nothing from the host for this long. */
export const HOST_TIMEOUT_MS = 2000;
/** The host releases a machine's locks and reassigns its overlay entries after this idle time. */
export const MACHINE_TIMEOUT_MS = 10_000;
