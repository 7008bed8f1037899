import { workerData } from 'node:worker_threads';
import { signalEventFd } from '../fs/event-fd.ts';
import type { InspectResponse, InspectorData, InspectRequest } from './inspector.ts';
import { readInvocation } from './invocation.ts';

const { port, responseCount, wakeupFd } = workerData as InspectorData;

port.on('message', ({ key, pid }: InspectRequest) => {
  port.postMessage({ key, invocation: readInvocation(pid) } satisfies InspectResponse);
  Atomics.add(responseCount, 0, 1);
  Atomics.notify(responseCount, 0);
  signalEventFd(wakeupFd);
});
