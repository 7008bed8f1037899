// A loopback TCP relay that adds latency in both directions. It runs in a worker, because the suites block the
// main thread.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';

/**
 * `forwardPort` takes the target port and returns the relay's port. The delay is 0 until `setRoundTripMs` is
 * called.
 */
export function createRelay(scratch) {
  const roundTripMs = new Int32Array(new SharedArrayBuffer(4));
  let worker;
  // Cleanup runs in reverse order, so the relay outlives the machines that use it.
  scratch.defer(() => void worker?.terminate());
  return {
    async forwardPort(port) {
      worker = new Worker(import.meta.filename, { workerData: { port, roundTripMs } });
      return (await once(worker, 'message'))[0];
    },
    setRoundTripMs: (ms) => Atomics.store(roundTripMs, 0, ms),
  };
}

function forwardData(from, to) {
  let queueTail = Promise.resolve();
  const enqueueDelayed = (deliver) => {
    const delayMs = Atomics.load(workerData.roundTripMs, 0) / 2;
    queueTail = Promise.all([queueTail, delayMs > 0 && sleep(delayMs)]).then(() => void deliver());
  };
  from.on('data', (bytes) => enqueueDelayed(() => to.write(bytes)));
  from.on('close', () => enqueueDelayed(() => to.end()));
  from.on('error', () => to.destroy());
}

if (!isMainThread) {
  const server = createServer({ noDelay: true }, (clientSocket) => {
    const upstreamSocket = connect({ host: '127.0.0.1', port: workerData.port, noDelay: true });
    forwardData(clientSocket, upstreamSocket);
    forwardData(upstreamSocket, clientSocket);
  });
  server.listen(0, '127.0.0.1', () => parentPort.postMessage(server.address().port));
}
