import { parentPort } from 'node:worker_threads';
import { Filesystem } from './filesystem.ts';
import type { Gate, Mount } from './gate.ts';
import { dropIdleObjects } from './idle-objects.ts';
import { RequestLoop } from './loop.ts';
import type { WorkerSettings } from './settings.ts';

type GateFactory<Data> = (mount: Mount, data: Data) => Gate;

/** Runs in the worker created by `startMount`, and serves requests until unmount. */
export function serveMount<Data>(createGate: GateFactory<Data>): void {
  parentPort!.once('message', (settings: WorkerSettings<Data>) => runWorker(settings, createGate));
}

function runWorker<Data>(settings: WorkerSettings<Data>, createGate: GateFactory<Data>): void {
  const port = parentPort!;
  const filesystem = new Filesystem(settings, (message) => port.postMessage(message));
  const loop = new RequestLoop(filesystem, settings, port);
  const mount: Mount = {
    wakeupFd: settings.wakeupFd,
    retryDeferredRequests: () => void (loop.isRetryRequested = true),
    processExternalChanges: () => filesystem.externalChanges.processEvents(),
    notifyWriteApplied(path) {
      filesystem.externalChanges.handleAppliedWrite(path);
      filesystem.notifications.flush();
    },
    refreshWatches: () => filesystem.externalChanges.walker.enqueue(filesystem.tree.root),
    dropIdleObjects: () => dropIdleObjects(filesystem),
    post: (message) => filesystem.postMessage({ message }),
  };
  filesystem.gate = createGate(mount, settings.data);
  loop.run();
  // Exits only this thread, including any timer or worker that the gate left running.
  process.exit();
}
