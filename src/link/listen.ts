import { once } from 'node:events';
import type { AddressInfo, Socket } from 'node:net';
import { createServer } from 'node:tls';
import { getErrorCode, getErrorMessage, UserError } from '../core/errors.ts';
import type { ChannelToMachine } from '../protocol/channel.ts';
import { formatAddress, parseAddress } from './address.ts';
import { startServerHandshake } from './handshake.ts';
import type { HostKey } from './invite.ts';
import { HANDSHAKE_TIMEOUT_MS, TLS_OPTIONS } from './tls-options.ts';

const MAX_CONNECTIONS = 500;

const LISTEN_ERROR_DESCRIPTIONS: Record<string, string> = {
  EADDRINUSE: 'another program is using that port',
  EACCES: 'this user may not use that port',
  EADDRNOTAVAIL: 'this machine does not have that address',
};

export interface Listener {
  /** Includes the assigned port if port 0 was requested. */
  readonly address: string;
  /** Replaces the key and closes all existing connections. */
  rekey(key: HostKey): void;
  close(): Promise<void>;
}

export async function listenForMachines(
  address: string,
  { hostId, key }: HostKey,
  accept: (channel: ChannelToMachine) => void,
): Promise<Listener> {
  const { host, port } = parseAddress(address);
  const sockets = new Set<Socket>();
  const destroySockets = (): void => sockets.forEach((socket) => socket.destroy());
  const server = createServer({
    ...TLS_OPTIONS,
    noDelay: true,
    handshakeTimeout: HANDSHAKE_TIMEOUT_MS,
    pskIdentityHint: hostId.toString('hex'),
    pskCallback: () => key,
  });
  server.maxConnections = MAX_CONNECTIONS;
  server.on('connection', (socket: Socket) => {
    sockets.add(socket);
    socket.once('close', () => sockets.delete(socket));
  });
  server.on('tlsClientError', (_, socket) => socket.destroy());
  server.on('secureConnection', (socket) => {
    // The WebSocket clears this timeout once it is open.
    socket.setTimeout(HANDSHAKE_TIMEOUT_MS, () => socket.destroy());
    startServerHandshake(socket, accept);
  });
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    const cause = LISTEN_ERROR_DESCRIPTIONS[getErrorCode(error) ?? ''] ?? getErrorMessage(error);
    throw new UserError(`Cannot listen on ${address}: ${cause}. Choose another with --listen ADDR:PORT.`);
  }
  // A failed accept, such as EMFILE, affects only that connection.
  server.on('error', () => {});
  return {
    address: formatAddress({ host, port: (server.address() as AddressInfo).port }),
    rekey(newKey) {
      key = newKey.key;
      destroySockets();
    },
    close() {
      destroySockets();
      return new Promise((resolve) => server.close(() => resolve()));
    },
  };
}
