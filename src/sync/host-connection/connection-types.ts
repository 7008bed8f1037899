import type { ChannelToHost } from '../../protocol/channel.ts';
import type { HostMessage, MachineMessage, MessageOf } from '../../protocol/messages.ts';

export type Connect = () => ChannelToHost;
export type JoinRequest = MessageOf<MachineMessage, 'join'>;
export type HostMessageOf<Type extends HostMessage['type']> = MessageOf<HostMessage, Type>;

export interface ConnectionStatus {
  /** Joined, and the host's snapshot has arrived. */
  readonly isOnline: boolean;
  /** The host has been silent for `HOST_TIMEOUT_MS`, so the machine works alone. */
  readonly isOffline: boolean;
  readonly refusal: string | undefined;
  /** Identifies the current channel, so that a reply goes only to the one that asked. */
  readonly connectionCount: number;
}

export interface ConnectionListener {
  onMessage(message: HostMessage): void;
  /** Requests in flight get no reply. Called again when the status becomes offline. */
  onDisconnect(): void;
}
