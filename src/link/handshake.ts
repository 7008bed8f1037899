import { createServer } from 'node:http';
import type { Duplex } from 'node:stream';
import { WebSocket, WebSocketServer } from 'ws';
import type { ChannelToMachine } from '../protocol/channel.ts';
import {
  type HostMessage,
  hostMessage,
  type MachineMessage,
  machineMessage,
  PROTOCOL_VERSION,
} from '../protocol/messages.ts';
import { MAX_FRAME_BYTES } from './frames.ts';
import { SocketChannel } from './socket-channel.ts';

const VERSION_HEADER = 'hive-protocol';
const UPGRADE_REQUIRED = 426;
/** The host's send queue limit per machine and stream, excluding the largest queued message. */
export const MAX_BACKLOG_BYTES = 64 * 1024 * 1024;
// `maxPayload` admits an oversized frame, so that its sender gets a reason for the rejection.
const SOCKET_OPTIONS = { perMessageDeflate: false, maxPayload: 16 * MAX_FRAME_BYTES };

export type ClientChannel = SocketChannel<MachineMessage, HostMessage>;

export function createClientChannel(): ClientChannel {
  return new SocketChannel({ schema: hostMessage, maxBacklogBytes: Infinity });
}

/** Starts the client side of the WebSocket handshake over `stream`, which must already be authenticated. */
export function startClientHandshake(channel: ClientChannel, stream: Duplex): void {
  const socket = new WebSocket('ws://hive/', {
    ...SOCKET_OPTIONS,
    headers: { [VERSION_HEADER]: String(PROTOCOL_VERSION) },
    createConnection: (() => stream) as never,
    // Masking protects proxies from browsers. Here it would only cost a copy.
    generateMask: (mask) => void mask.fill(0),
  });
  channel.onEnd = () => stream.destroy();
  socket.on('error', () => channel.end());
  socket.once('open', () => channel.attach(socket, stream));
  socket.once('unexpected-response', (_, { statusCode, headers }) => {
    channel.end(
      statusCode === UPGRADE_REQUIRED ? formatVersionMismatch(Number(headers[VERSION_HEADER])) : undefined,
    );
  });
}

function formatVersionMismatch(hostVersion: number): string {
  const outdatedSide = hostVersion > PROTOCOL_VERSION ? 'this machine' : 'the host';
  return `The host speaks protocol ${hostVersion} and this machine ${PROTOCOL_VERSION}. Upgrade Hive on ${outdatedSide}.`;
}

/** Starts the server side of the handshake. The HTTP server only parses `stream`; it never listens. */
export function startServerHandshake(stream: Duplex, accept: (channel: ChannelToMachine) => void): void {
  const http = createServer((_, response) => response.writeHead(400, { connection: 'close' }).end());
  http.on('upgrade', (request, _, head) => {
    if (request.headers[VERSION_HEADER] !== String(PROTOCOL_VERSION)) {
      const headers = `${VERSION_HEADER}: ${PROTOCOL_VERSION}\r\ncontent-length: 0\r\nconnection: close`;
      stream.end(`HTTP/1.1 ${UPGRADE_REQUIRED} Upgrade Required\r\n${headers}\r\n\r\n`);
      return;
    }
    new WebSocketServer({ ...SOCKET_OPTIONS, noServer: true }).handleUpgrade(
      request,
      stream,
      head,
      (socket) => {
        const channel = new SocketChannel<HostMessage, MachineMessage>({
          schema: machineMessage,
          maxBacklogBytes: MAX_BACKLOG_BYTES,
          buildRejection: (problem) => ({
            type: 'refused',
            reason: `The host refused a message (${problem}). Run the same version of Hive on both machines.`,
          }),
        });
        accept(channel);
        channel.attach(socket, stream);
      },
    );
  });
  stream.on('error', () => stream.destroy());
  http.emit('connection', stream);
}
