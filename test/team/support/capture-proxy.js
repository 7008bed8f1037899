import { once } from 'node:events';
import { connect, createServer } from 'node:tls';
import { onTestFinished } from 'vitest';
import { parseInvite } from '../../../src/link/invite.ts';
import { TLS_OPTIONS } from '../../../src/link/tls-options.ts';
import { getInvitePort } from './team.js';

/** Opens a TLS connection to the test's host on loopback, with the port and key in `invite`. */
export function connectToHost(invite) {
  return connect({
    ...TLS_OPTIONS,
    host: '127.0.0.1',
    port: getInvitePort(invite),
    pskCallback: () => ({ psk: parseInvite(invite).key, identity: 'hive' }),
    checkServerIdentity: () => undefined,
  });
}

/** A TLS proxy for `invite` that records plaintext in both directions. `transform` edits each chunk. */
export async function startCaptureProxy(invite, transform = (text) => text) {
  const [sockets, streams] = [[], []];
  const forward = (source, destination) => {
    const index = streams.push('') - 1;
    sockets.push(source);
    source.on('data', (chunk) => {
      streams[index] += chunk.toString('latin1');
      destination.write(transform(chunk.toString('latin1')), 'latin1');
    });
    source.on('error', () => source.destroy()).on('close', () => destination.end());
  };
  const server = createServer(
    { ...TLS_OPTIONS, pskCallback: () => parseInvite(invite).key },
    (clientSocket) => {
      const hostSocket = connectToHost(invite);
      forward(clientSocket, hostSocket);
      forward(hostSocket, clientSocket);
    },
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    sockets.forEach((socket) => socket.destroy());
    server.close();
  });
  return { address: `127.0.0.1:${server.address().port}`, getPlaintext: () => streams.join('\n') };
}
