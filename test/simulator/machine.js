import { SyncEngine } from '../../src/sync/engine/sync-engine.ts';
import { MemoryStore } from '../support/memory-store.js';
import { MemoryDisk } from './disk.js';
import { SimulatedMount } from './mount.js';
import { connect } from './network.js';
import { SECRET } from './privacy.js';
import { MAIN_BRANCH, MemoryRepo } from './repo.js';
import { addLatency, addStoreLatency, InjectedError } from './latency.js';
import { tracePathStates } from './trace.js';
import { createLinesSnapshot, decodeText } from './text.js';
import { Process } from './scheduler.js';

async function findSecret(_path, bytes) {
  return decodeText(bytes).includes(SECRET) ? 'a test key' : null;
}

async function redactSecrets(text) {
  return text.replaceAll(SECRET, '[redacted]');
}

/** One clone and its daemon, which can crash and restart. */
export class SimulatedMachine {
  store = new MemoryStore();
  isPartitioned = false;
  /** The fraction of the engine's Git calls that fail. */
  gitFailureRate = 0;
  /** The files that a writer has emptied and not yet closed, with the lines that they had. */
  openFiles = new Map();
  /** The engine's services. Undefined while the daemon is down. */
  services;
  /** Called when the mount accepts system calls, before the engine has started. */
  onServing;
  /** The actor that left the main branch. No other actor works here until it returns. */
  sideBranchActor;
  #simulation;

  constructor(simulation, name, head, autoCommit) {
    this.#simulation = simulation;
    this.name = name;
    this.autoCommit = autoCommit;
    this.disk = new MemoryDisk(simulation.commits.getTree(head));
    this.repo = new MemoryRepo(simulation.commits, this.disk, head, simulation.filtered);
  }

  /** The open connection on which this machine has joined the main branch, if any. */
  get activeConnection() {
    const isOnMain = this.repo.branch === MAIN_BRANCH && this.services?.host.branch === MAIN_BRANCH;
    return isOnMain && this.connection.isUp() ? this.connection : undefined;
  }

  async start() {
    const simulation = this.#simulation;
    const { name, disk, repo, autoCommit } = this;
    const process = (this.process = new Process(simulation.scheduler));
    this.busyActors = new Set();
    this.mount = new SimulatedMount(simulation, this);
    const gitStatus = { dirty: repo.listDirtyPaths(), ignored: disk.listIgnored() };
    const files = {
      stat: (path) => disk.stat(path),
      listIgnored: () => disk.listIgnored(),
      refreshIgnoreRules() {},
      read: (path) => disk.capture(path),
    };
    const delayedRepo = addLatency(
      repo,
      process,
      simulation.delays.git,
      {
        readAddedFiles: (commits) => repo.readAddedFiles(commits),
        async buildCommit(parent, commitFiles, message) {
          const loaded = [];
          for (const { path, load } of commitFiles) loaded.push({ path, content: await load?.() });
          return delayedRepo.commitContents(parent, loaded, message);
        },
      },
      () => this.services && this.gitFailureRate > 0 && simulation.random.drawBoolean(this.gitFailureRate),
    );
    const bufferedEvents = [];
    this.mount.onEvents = (events) => bufferedEvents.push(...events);
    this.onServing?.();
    const engine = await SyncEngine.open({
      guard: this.mount.commands,
      files: addLatency(files, process, simulation.delays.store),
      repo: delayedRepo,
      store: addStoreLatency(this.store, process, simulation.delays.store),
      clock: process,
      createId: simulation.newId,
      scanner: { findSecret, redactSecrets },
      onError(error) {
        if (error instanceof InjectedError) return simulation.trace(`${name}: ${error.message}`);
        simulation.scheduler.fail('error', `on ${name}: ${error.stack}`);
        // It may be in an endless loop.
        void engine.stop(false);
      },
      settings: {
        name,
        user: name,
        root: '/repo',
        autoCommit,
        quietMs: simulation.plan.quietMs,
        autoFastForward: false,
        autoPush: false,
      },
    });
    if (simulation.isTraced) tracePathStates(simulation, name, engine.services);
    engine.services.paths.onChange((path, { type, merged }) => {
      if (type === 'write-applied' && merged) simulation.forks.push(`${name} merged two versions of ${path}`);
    });
    this.mount.onEvents = (events) => engine.handleGuardEvents(events);
    engine.handleGuardEvents(bufferedEvents);
    await engine.services.reporter.loadRootCommits();
    await engine.start(
      () => (this.connection = connect(simulation, this)).channel,
      gitStatus,
      repo.listTrackedPaths().files.length,
    );
    this.engine = engine;
    this.services = engine.services;
  }

  crash() {
    this.process.kill();
    this.services = undefined;
    for (const [path, oldLines] of this.openFiles) {
      this.#simulation.tokens.recordIntentionalRemoval(oldLines);
      this.disk.put(path, createLinesSnapshot([]).content);
    }
    this.openFiles.clear();
  }
}
