import type { Clock } from '../../core/clock.ts';
import { type ChannelToHost, HOST_TIMEOUT_MS, PING_INTERVAL_MS } from '../../protocol/channel.ts';
import type { HostMessage, MachineMessage } from '../../protocol/messages.ts';
import type { Connect, ConnectionListener, ConnectionStatus, JoinRequest } from './connection-types.ts';

/** Counted in pings, not by the clock, so that a pause of this process is not taken for the host's. */
const TIMEOUT_PINGS = HOST_TIMEOUT_MS / PING_INTERVAL_MS;
/** A slow network needs longer to connect than to reply. */
const CONNECT_TIMEOUT_PINGS = 4 * TIMEOUT_PINGS;
const REFUSED_RETRY_PINGS = 60;

/** Connects to a host, joins, detects silence and reconnects. Only `Egress` may import it. */
export class HostConnection implements ConnectionStatus {
  isOnline = false;
  isOffline = false;
  refusal: string | undefined;
  connectionCount = 0;
  private connect: Connect | undefined;
  private channel: ChannelToHost | undefined;
  private unansweredPings = 0;
  private channelPings = 0;
  private pingsUntilRetry = 0;
  private cancelPing: (() => void) | undefined;
  /** One element for each ping in flight. */
  private readonly pongCallbacks: ((() => void) | undefined)[] = [];

  constructor(
    private readonly clock: Clock,
    private readonly buildJoinRequest: () => JoinRequest,
    private readonly listener: ConnectionListener,
  ) {}

  start(connect: Connect): void {
    this.connect = connect;
    this.refusal = undefined;
    this.unansweredPings = 0;
    this.reconnect();
    if (!this.cancelPing) this.schedulePing();
  }

  /** Opens a new channel, so that no message about one branch is applied to the next. */
  reconnect(): void {
    this.disconnect();
    const channel = this.connect?.();
    this.channel = channel;
    this.connectionCount++;
    this.channelPings = 0;
    channel?.listen({
      message: (message) => channel === this.channel && this.handleMessage(message),
      activity: () => channel === this.channel && this.resetTimeouts(),
      closed: (refusal) => channel === this.channel && this.handleClose(refusal),
    });
    channel?.send(this.buildJoinRequest());
  }

  send(message: MachineMessage, isBulk = false): void {
    if (this.isOnline) this.channel?.[isBulk ? 'sendBulk' : 'send'](message);
  }

  /** Resolves once all that the host has sent so far has arrived, or the connection is lost. */
  waitForRoundTrip(): Promise<void> {
    return this.isOnline ? new Promise((resolve) => this.sendPing(resolve)) : Promise.resolve();
  }

  stop(): void {
    this.connect = undefined;
    this.cancelPing?.();
    this.cancelPing = undefined;
    this.disconnect();
  }

  private sendPing(onPong?: () => void): void {
    this.pongCallbacks.push(onPong);
    this.send({ type: 'ping' });
  }

  private resetTimeouts(): void {
    [this.unansweredPings, this.channelPings] = [0, 0];
  }

  private handleMessage(message: HostMessage): void {
    if (message.type === 'refused') return this.handleClose(message.reason);
    if (message.type === 'snapshot') [this.isOnline, this.isOffline, this.refusal] = [true, false, undefined];
    if (!this.isOnline) return;
    this.resetTimeouts();
    if (message.type === 'pong') this.pongCallbacks.shift()?.();
    else this.listener.onMessage(message);
  }

  private handleClose(refusal: string | undefined): void {
    this.refusal = refusal ?? this.refusal;
    this.pingsUntilRetry = refusal ? REFUSED_RETRY_PINGS : 0;
    this.disconnect();
  }

  private disconnect(): void {
    const { channel } = this;
    this.channel = undefined;
    this.isOnline = false;
    channel?.close();
    for (const callback of this.pongCallbacks.splice(0)) callback?.();
    this.listener.onDisconnect();
  }

  private schedulePing(): void {
    this.cancelPing = this.clock.after(PING_INTERVAL_MS, () => {
      this.schedulePing();
      if (++this.unansweredPings > TIMEOUT_PINGS && !this.isOffline) {
        this.isOffline = true;
        if (this.isOnline) this.disconnect();
        else this.listener.onDisconnect();
      }
      if (this.channel ? ++this.channelPings > CONNECT_TIMEOUT_PINGS : this.pingsUntilRetry-- <= 0)
        this.reconnect();
      if (this.isOnline) this.sendPing();
    });
  }
}
