import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** A loopback TCP relay to `port`. While partitioned, it silently drops data and does not propagate closes. */
export async function startRelay(port) {
  const sockets = new Set();
  let isPartitioned = false;
  const destroySockets = () => sockets.forEach((socket) => socket.destroy());
  const forwardData = (from, to) => {
    sockets.add(from);
    from.on('data', (chunk) => isPartitioned || to.write(chunk));
    from.on('error', () => from.destroy());
    from.on('close', () => {
      sockets.delete(from);
      if (!isPartitioned) to.end();
    });
  };
  const server = createServer({ noDelay: true }, (clientSocket) => {
    const upstreamSocket = connect({ host: '127.0.0.1', port, noDelay: true });
    forwardData(clientSocket, upstreamSocket);
    forwardData(upstreamSocket, clientSocket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    address: `127.0.0.1:${server.address().port}`,
    partition: () => (isPartitioned = true),
    heal() {
      if (isPartitioned) destroySockets();
      isPartitioned = false;
    },
    close() {
      destroySockets();
      server.close();
    },
  };
}
