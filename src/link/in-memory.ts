import { duplexPair } from 'node:stream';
import type { ChannelToHost, ChannelToMachine } from '../protocol/channel.ts';
import { createClientChannel, startClientHandshake, startServerHandshake } from './handshake.ts';

/** Runs the WebSocket protocol over an in-memory stream, with no port or socket file open to other processes. */
export function connectInMemory(accept: (channel: ChannelToMachine) => void): ChannelToHost {
  const [machineSide, hostSide] = duplexPair();
  machineSide.once('close', () => hostSide.destroy());
  hostSide.once('close', () => machineSide.destroy());
  const channel = createClientChannel();
  startServerHandshake(hostSide, accept);
  startClientHandshake(channel, machineSide);
  return channel;
}
