import { CallerResolver } from '../agents/caller-resolver.ts';
import { isAlive } from '../agents/process.ts';
import { pathFromText } from '../core/path.ts';
import type { Gate } from '../fs/gate.ts';
import { serveMount } from '../fs/serve.ts';
import { Classifier } from '../paths/classifier.ts';
import { GuardCommands } from './commands.ts';
import { GeneratedDirectory } from './generated-directory.ts';
import { Guard } from './guard.ts';
import { RepoDisk } from './repo-disk.ts';
import type { EventBatch, RpcRequest, GuardSetup } from './rpc-types.ts';

serveMount<GuardSetup>((mount, setup): Gate => {
  const root = pathFromText(setup.root);
  const classifier = new Classifier(root, setup.rules);
  classifier.setTracked(setup.tracked);
  const callers = new CallerResolver({ ...setup, wakeupFd: mount.wakeupFd });
  const guard = new Guard({
    mount,
    classifier,
    disk: new RepoDisk(root, setup.stagingDirectory, setup.umask),
    processes: { identify: callers.identify.bind(callers), reap: () => callers.reap(), isAlive },
    quietMs: setup.quietMs,
    now: Date.now,
  });
  const generated = new GeneratedDirectory(guard);
  const rpcTargets = {
    guard: new GuardCommands(guard),
    callers,
    generated,
    classifier,
    mount,
  };
  const { eventQueue } = guard.context;

  function dispatchRequest({ target, method, args }: RpcRequest): EventBatch['response'] {
    try {
      return { result: Reflect.apply(Reflect.get(rpcTargets[target], method), rpcTargets[target], args) };
    } catch (error) {
      return { error: (error as Error).stack ?? String(error) };
    }
  }

  return {
    generated,
    authorizeRead: (caller, path, isOutdated) => guard.authorizeRead(caller, path, isOutdated),
    authorizeChange: (caller, change) => guard.authorizeChange(caller, change),
    onOverwrite: (reader, path) => guard.context.readTracker.recordTornRead(reader.name, path),
    onExternalChange: (path) => guard.onExternalChange(path),
    shouldWatch: (directory) => guard.shouldWatch(directory),
    receive(request) {
      const response = dispatchRequest(request as RpcRequest);
      mount.post({ events: eventQueue.drain(), response } satisfies EventBatch);
      mount.retryDeferredRequests();
    },
    tick() {
      const delayMs = guard.tick();
      // At most half of `quietMs`, or the engine would consider an active actor idle.
      const flushDelayMs = eventQueue.getFlushDelayMs(Date.now(), setup.quietMs / 2);
      if (flushDelayMs > 0) return Math.min(delayMs, flushDelayMs);
      mount.post({ events: eventQueue.drain() } satisfies EventBatch);
      return delayMs;
    },
  };
});
