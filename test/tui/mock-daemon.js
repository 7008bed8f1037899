import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { build } from 'esbuild';

/** `setState` publishes a state. `handlers` maps every operation other than `state` to a function. */
export function createMockDaemon(initialState, handlers = {}) {
  const changes = new EventEmitter().setMaxListeners(0);
  let state = initialState;
  return {
    setState(next) {
      state = { ...next, revision: state.revision + 1 };
      changes.emit('change');
    },
    async callDaemon(op, args) {
      if (op !== 'state') return handlers[op](args);
      if (args.after >= state.revision) await once(changes, 'change');
      return state;
    },
  };
}

/** Serves `daemon` on `socketPath`, for mock-daemon-tui.js. */
export async function serveMockDaemon(daemon, socketPath) {
  const server = createServer((socket) => {
    socket.on('error', () => {});
    socket.once('data', async (request) => {
      const { op, args } = JSON.parse(request);
      const reply = await daemon.callDaemon(op, args).then(
        (result) => ({ result }),
        ({ message }) => ({ error: message }),
      );
      socket.end(JSON.stringify(reply));
    });
  });
  await once(server.listen(socketPath), 'listening');
  return server;
}

/** Returns the bundle's path. `outdir` must be inside the project, so that the bundle resolves node_modules. */
export async function buildMockDaemonTui(outdir) {
  const entryPoints = [join(import.meta.dirname, 'mock-daemon-tui.js')];
  await build({
    entryPoints,
    outdir,
    bundle: true,
    splitting: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
  });
  return join(outdir, 'mock-daemon-tui.js');
}
