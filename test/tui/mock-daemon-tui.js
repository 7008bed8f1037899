// Runs the real TUI against the mock daemon on the Unix socket at `process.argv[2]`.
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { runTui } from '../../src/tui/run.ts';

async function callDaemon(op, args, signal) {
  const socket = connect(process.argv[2]);
  // If `signal` is passed to connect(), Node 20 retains every socket for the lifetime of the signal.
  const cancel = () => socket.destroy();
  signal?.addEventListener('abort', cancel);
  socket.on('close', () => signal?.removeEventListener('abort', cancel));
  socket.write(JSON.stringify({ op, args }));
  const { result, error } = JSON.parse(await text(socket));
  if (error) throw new Error(error);
  return result;
}

await runTui({ callDaemon, state: await callDaemon('state', {}) });
