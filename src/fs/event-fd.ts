import { checkSyscall } from './kernel/errno.ts';
import { libc, O_CLOEXEC, O_NONBLOCK } from './kernel/libc.ts';

const INCREMENT = new BigUint64Array([1n]);
const counterBuffer = new BigUint64Array(1);

/** Creates an eventfd with which any thread can wake the serving thread. */
export function createEventFd(): number {
  return checkSyscall(libc.eventfd(0, O_CLOEXEC | O_NONBLOCK));
}

/** Makes the serving thread receive its messages and retry deferred requests. */
export function signalEventFd(eventFd: number): void {
  libc.write(eventFd, INCREMENT, 8);
}

export function drainEventFd(eventFd: number): void {
  libc.read(eventFd, counterBuffer, 8);
}
