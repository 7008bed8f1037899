import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { connect, type TLSSocket } from 'node:tls';
import { getErrorCode, UserError } from '../core/errors.ts';
import type { ChannelToHost } from '../protocol/channel.ts';
import { type Address, parseAddress } from './address.ts';
import { type ClientChannel, createClientChannel, startClientHandshake } from './handshake.ts';
import { type HostKey, parseInvite } from './invite.ts';
import { HANDSHAKE_TIMEOUT_MS, TLS_OPTIONS } from './tls-options.ts';

/** The delay between connection attempts to successive addresses. */
const CONNECTION_ATTEMPT_DELAY_MS = 100;
const INVALID_INVITE_MESSAGE =
  'The host does not accept this invite: it was rotated, or is for another hive. Get a new one with `hive invite` on the host.';

/** Connects in the background. `addressOverride` replaces the invite's addresses, as for an SSH tunnel. */
export function connectByInvite(invite: string, addressOverride?: string): ChannelToHost {
  const channel = createClientChannel();
  connectToHost(channel, invite, addressOverride).catch((error: unknown) => {
    channel.end(error instanceof UserError ? error.message : undefined);
  });
  return channel;
}

async function connectToHost(
  channel: ClientChannel,
  inviteText: string,
  addressOverride?: string,
): Promise<void> {
  const invite = parseInvite(inviteText);
  const addresses = (addressOverride ? [addressOverride] : invite.addresses).map(parseAddress);
  const abortController = new AbortController();
  channel.onEnd = () => abortController.abort();
  const timeout = setTimeout(() => abortController.abort(), HANDSHAKE_TIMEOUT_MS);
  const outcomes = await Promise.all(
    addresses.map(async (address, index) => {
      const outcome = await connectTls(
        address,
        invite,
        index * CONNECTION_ATTEMPT_DELAY_MS,
        abortController.signal,
      );
      // Another Hive may listen on one of the addresses, so only a rejection by the expected host is final.
      if (outcome === 'refused') channel.end(INVALID_INVITE_MESSAGE);
      if (typeof outcome === 'string') return outcome;
      if (abortController.signal.aborted) outcome.destroy();
      else startClientHandshake(channel, outcome);
      abortController.abort();
      return 'connected';
    }),
  );
  clearTimeout(timeout);
  if (outcomes.includes('connected')) return;
  channel.end(outcomes.every((outcome) => outcome === 'wrong-host') ? INVALID_INVITE_MESSAGE : undefined);
}

async function connectTls(
  address: Address,
  { hostId, key }: HostKey,
  delayMs: number,
  signal: AbortSignal,
): Promise<TLSSocket | 'refused' | 'wrong-host' | 'unreachable'> {
  let socket: TLSSocket | undefined;
  let isExpectedHost = false;
  try {
    await delay(delayMs, undefined, { signal });
    socket = connect({
      ...TLS_OPTIONS,
      ...address,
      pskCallback(hint) {
        isExpectedHost = hint === hostId.toString('hex');
        return { psk: key, identity: 'hive' };
      },
      // There is no certificate: the pre-shared key authenticates the host.
      checkServerIdentity: () => undefined,
    });
    socket.setNoDelay(true).on('error', () => socket?.destroy());
    await once(socket, 'secureConnect', { signal });
    return socket;
  } catch (error) {
    socket?.destroy();
    if (!/ALERT_(BAD_RECORD_MAC|DECRYPT_ERROR)/.test(getErrorCode(error) ?? '')) return 'unreachable';
    return isExpectedHost ? 'refused' : 'wrong-host';
  }
}
