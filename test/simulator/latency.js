export class InjectedError extends Error {}

/** Each call takes effect after one delay, and is answered after another. It has no effect if `shouldFail` says so. */
export function addLatency(target, process, delayMs, overrides = {}, shouldFail = () => false) {
  const call = (name, args) =>
    shouldFail()
      ? process.runAfter(delayMs()).then(() => Promise.reject(new InjectedError(`${name} failed`)))
      : process
          .runAfter(delayMs(), () => target[name](...args))
          .then((result) => process.runAfter(delayMs(), () => result));
  const keys = [...Object.keys(target), ...Object.getOwnPropertyNames(Object.getPrototypeOf(target))];
  const methods = keys.map((name) => [name, (...args) => call(name, args)]).filter(([name]) => !(name in {}));
  return { ...Object.fromEntries(methods), ...overrides };
}

/** A Store with write latency, so that a crash loses the latest. */
export function addStoreLatency(store, process, delayMs) {
  const writeQueue = process.createOrderedQueue();
  return {
    bulk: addLatency(store.bulk, process, delayMs),
    get: (key) => process.runAfter(delayMs(), () => store.get(key)),
    scan: (prefix, range) => store.scan(prefix, range),
    write: (batch) => new Promise((resolve) => writeQueue(delayMs(), () => resolve(store.write(batch)))),
    compact: () => store.compact(),
    close: () => store.close(),
  };
}
