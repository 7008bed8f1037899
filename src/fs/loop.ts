import { closeSync, openSync } from 'node:fs';
import { type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import { AdaptiveSpinWait } from './adaptive-spin-wait.ts';
import { closeHandle } from './calls/handles.ts';
import { Router } from './calls/router.ts';
import { drainEventFd } from './event-fd.ts';
import type { Filesystem } from './filesystem.ts';
import { libc } from './kernel/libc.ts';
import { Poll, POLLIN, POLLPRI } from './kernel/poll.ts';
import { listHiveMounts } from './mount-table.ts';
import { Signal, type WorkerMessage, type WorkerSettings } from './settings.ts';

/** The longest time spent serving requests before periodic tasks run. */
const BURST_MS = 2;
const [INOTIFY, WAKEUP, MOUNT_TABLE] = [1, 2, 3];

/** The serving thread's main loop: alternates bursts of requests with messages, external changes and timers. */
export class RequestLoop {
  isRetryRequested = false;
  private readonly router: Router;
  private readonly mountTableFd = openSync('/proc/self/mountinfo', 'r');
  private readonly poll: Poll;
  private readonly spinWait = new AdaptiveSpinWait();
  private isMounted = true;

  constructor(
    private readonly filesystem: Filesystem,
    private readonly settings: WorkerSettings,
    private readonly port: MessagePort,
  ) {
    this.router = new Router(filesystem);
    this.poll = new Poll([
      [settings.deviceFd, POLLIN],
      [filesystem.externalChanges.watches.fd, POLLIN],
      [settings.wakeupFd, POLLIN],
      [this.mountTableFd, POLLPRI],
    ]);
  }

  run(): void {
    const { filesystem } = this;
    filesystem.externalChanges.start();
    filesystem.notifications.flush();
    // The kernel queued INIT at mount time.
    filesystem.session.serveNext(this.router);
    this.port.postMessage('serving' satisfies WorkerMessage);
    while (this.isMounted && Atomics.load(this.settings.signals, Signal.STOP) === 0) {
      this.poll.wait(this.runPeriodicTasks());
      if (this.poll.isReady(INOTIFY)) filesystem.externalChanges.processEvents();
      if (this.poll.isReady(WAKEUP)) this.receiveMessages();
      if (this.poll.isReady(MOUNT_TABLE))
        this.isMounted = listHiveMounts().includes(this.settings.mountPoint);
      filesystem.notifications.flush();
      this.serveBurst();
    }
    this.shutDown();
  }

  private serveBurst(): void {
    const startedAt = performance.now();
    let servedAt: number | undefined;
    let isSpinning = false;
    while (!this.isRetryRequested) {
      const result = this.filesystem.session.serveNext(this.router);
      if (result === 'ended') return void (this.isMounted = false);
      const now = performance.now();
      if (result === 'served') {
        if (isSpinning) this.spinWait.recordHit();
        servedAt = now;
        if (now - startedAt > BURST_MS) return;
      } else if (servedAt === undefined) return;
      else if (now - servedAt >= this.spinWait.spinDurationMs) return this.spinWait.recordSleep();
      isSpinning = result === 'empty';
    }
  }

  /** Returns the poll timeout in milliseconds. */
  private runPeriodicTasks(): number {
    const { filesystem } = this;
    if (this.isRetryRequested) {
      this.isRetryRequested = false;
      filesystem.session.retryDeferred(this.router);
    }
    const delayMs = Math.min(
      filesystem.estaleRetries.expireRetries(),
      filesystem.externalChanges.runSlice(),
      filesystem.gate.tick(),
    );
    filesystem.notifications.flush();
    filesystem.backing.pruneFds();
    return this.isRetryRequested || !filesystem.externalChanges.walker.isDone ? 0 : delayMs;
  }

  private receiveMessages(): void {
    drainEventFd(this.settings.wakeupFd);
    for (let next = receiveMessageOnPort(this.port); next; next = receiveMessageOnPort(this.port)) {
      this.filesystem.gate.receive(next.message);
    }
    this.isRetryRequested = true;
  }

  /** Open handles will never get a RELEASE, so they are closed here to report their changes to the gate. */
  private shutDown(): void {
    const { filesystem } = this;
    this.receiveMessages();
    for (const handle of filesystem.handles.values()) closeHandle(filesystem, handle);
    filesystem.gate.tick();
    filesystem.backing.close();
    libc.close(filesystem.externalChanges.watches.fd);
    closeSync(this.mountTableFd);
  }
}
