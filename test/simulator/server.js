import { Host } from '../../src/server/host.ts';
import { MemoryStore } from '../support/memory-store.js';
import { diffTrees } from './commit-graph.js';
import { addStoreLatency } from './latency.js';
import { Process } from './scheduler.js';

/** The machine that runs the host. */
export class Server {
  store = new MemoryStore();
  host;
  process;
  #simulation;

  constructor(simulation) {
    this.#simulation = simulation;
  }

  async start() {
    const { scheduler, delays, newId } = this.#simulation;
    const clock = (this.process = new Process(scheduler));
    this.host = await Host.open({
      store: addStoreLatency(this.store, clock, delays.store),
      clock,
      newId,
      shared: true,
      validateRefUpdate: (update) => clock.runAfter(delays.git(), () => this.#validateRefUpdate(update)),
    });
  }

  crash({ erasesStore }) {
    this.process.kill();
    this.host = undefined;
    if (erasesStore) this.store = new MemoryStore();
  }

  /** Simulated machines are trusted, so an invalid ref update is an engine bug. */
  #validateRefUpdate({ from, to, replace, paths }) {
    const { commits, scheduler } = this.#simulation;
    const changed = diffTrees(commits.getTree(from), commits.getTree(to));
    if (!replace && !commits.get(to).reachableIds.has(from))
      scheduler.fail('ref update', `${to} does not descend from ${from}`);
    if (String(changed) !== String(paths.toSorted()))
      scheduler.fail('ref update', `it changes ${changed}, not ${paths}`);
    return null;
  }
}
