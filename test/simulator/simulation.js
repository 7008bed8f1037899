import { MAX_INLINE_BYTES } from '../../src/core/limits.ts';
import { CommitGraph } from './commit-graph.js';
import { SimulatedMachine } from './machine.js';
import { LockChecker } from './lock-checker.js';
import { createPlan } from './plan.js';
import { BRANCH_ONLY, getDisclosedText, findLeak } from './privacy.js';
import { Random } from './random.js';
import { MAIN_BRANCH } from './repo.js';
import { Server } from './server.js';
import { describeContent, getLines, createLinesSnapshot, decodeText } from './text.js';
import { Scheduler } from './scheduler.js';
import { TokenTracker, findTokens } from './token-tracker.js';

/** These only repeat what was checked on its way to the host. */
const RELAYED_MESSAGE_TYPES = new Set(['peer', 'ledger']);
const INITIAL_PATHS = ['a', 'b', 'directory/c'];
/** Their filter changes nothing, but they must travel only in commits. */
const FILTERED_PATHS = ['b', 'directory/new'];

/** The state of one run. */
export class Simulation {
  scheduler = new Scheduler();
  commits = new CommitGraph();
  tokens = new TokenTracker();
  lockChecker = new LockChecker(this);
  /** The fraction of messages that are dropped, repeated, delayed or reordered. */
  networkFaultRate = 0;
  /** Counts messages and applied writes, which must stop after convergence. */
  activity = 0;
  /** Descriptions of the concurrent versions of one path that were merged or rejected. */
  forks = [];
  #ids = 0;
  #onTrace;

  constructor(seed, { only, onTrace }) {
    const random = (this.random = new Random(seed));
    const { machineCount, variants } = (this.plan = createPlan(random, only));
    const createDelay = (maxMs) => () => random.pickLogUniform(maxMs / 50, maxMs);
    this.#onTrace = onTrace;
    this.delays = {
      thread: createDelay(2),
      store: createDelay(random.pick([1, 10])),
      git: createDelay(random.pick([5, 30])),
      network: createDelay(random.pick([2, 60])),
    };
    const padding = variants.includes('largeFile') ? ['-'.repeat(MAX_INLINE_BYTES)] : [];
    const tree = INITIAL_PATHS.map((path, index) => [
      path,
      createLinesSnapshot([`${index}x`, `${index}y`, `${index}z`, ...(index === 0 ? padding : [])]),
    ]);
    const root = this.commits.add(new Map(tree), [], 'First');
    this.filtered = variants.includes('filter') ? FILTERED_PATHS : [];
    this.server = new Server(this);
    this.machines = ['A', 'B', 'C']
      .slice(0, machineCount)
      .map(
        (name) =>
          new SimulatedMachine(this, name, root, !(variants.includes('noCommit') && random.drawBoolean(0.6))),
      );
  }

  newId = () => `id${++this.#ids}`;

  get isTraced() {
    return this.#onTrace !== undefined;
  }

  trace(text) {
    this.#onTrace?.(
      `${this.scheduler.elapsedMs.toFixed(1).padStart(8)} ${text.replace(/(\d{4})c{36}/g, '#$1')}`,
    );
  }

  recordAppliedWrite(name, path, { content }) {
    this.activity++;
    const { repo } = this.machines.find((machine) => machine.name === name);
    if (repo.branch === MAIN_BRANCH && getLines(content).includes(BRANCH_ONLY))
      this.scheduler.fail('branch isolation', `Hive wrote a side branch's ${path} on ${name}`);
    if (this.isTraced) this.trace(`${name}: Hive writes ${path} ${describeContent(content)}`);
  }

  /** Validates `message` against `schema`, and checks that a machine discloses nothing private. */
  inspectMessage(label, schema, message) {
    if (message.type === 'ping' || message.type === 'pong') return;
    this.activity++;
    if (this.isTraced) this.trace(`${label} ${describeMessage(message)}`);
    const { error } = RELAYED_MESSAGE_TYPES.has(message.type) ? {} : schema.safeParse(message);
    if (error) this.scheduler.fail('protocol', `${label}: ${error.message}`);
    for (const { path, reason } of message.rejected ?? [])
      if (reason === 'stale') this.forks.push(`${label}: a save of ${path} is stale`);
    if (label.startsWith('host')) return;
    const text = getDisclosedText(message, this.commits);
    const leak = findLeak(text) ?? message.saves?.find(({ path }) => this.filtered.includes(path))?.path;
    if (leak) this.scheduler.fail('private', `${leak} is in a ${message.type} message, ${label}`);
    for (const token of findTokens(text)) this.tokens.shared.add(token);
  }
}

function describeMessage({ type, ...fields }) {
  function abbreviateValue(key, value) {
    if (this[key] instanceof Uint8Array)
      return decodeText(this[key]).replace(/-{9,}/, '-').replaceAll('\n', ' ');
    if (key === 'report') return value.state;
    if (key === 'events') return value.map(({ actor, text }) => `${actor} ${text}`);
    return typeof value === 'string' ? value.replace(/^100(\d{3}:\w{4})\w+-\d+$/, '$1') : value;
  }
  return `${type} ${JSON.stringify(fields, abbreviateValue).replaceAll('"', '')}`;
}
