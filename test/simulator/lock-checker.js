import { isWithin } from '../../src/core/path.ts';
import { isHeldBack } from '../../src/sync/model/path-state.ts';
import { isPrivatePath } from './privacy.js';

/** A machine's clock offset comes from a host message, which may have been delayed. */
const CLOCK_TOLERANCE_MS = 200;

/** Checks each change that a guard allows against the locks and claims granted on open connections. */
export class LockChecker {
  #simulation;
  /** By the guard's lock: the connection under which it was first used on an existing file. */
  #grants = new WeakMap();
  #claims = [];

  constructor(simulation) {
    this.#simulation = simulation;
  }

  recordClaim({ machine, actor }, path, connection, expiresAt) {
    this.#claims.push({ machine, actor, path, connection, expiresAt });
  }

  recordRelease({ machine, actor }) {
    this.#claims = this.#claims.filter((claim) => claim.machine !== machine || claim.actor !== actor);
  }

  check({ machine, actor, name, process }, path) {
    const { machines, scheduler } = this.#simulation;
    const getLock = ({ mount }) => mount.guard.context.lockTable.getLock(path);
    const isConnectionActive = (holder, connection) =>
      connection !== undefined && connection === holder.activeConnection;
    const fail = (holder) => scheduler.fail('one writer', `${name} changes ${path}, which ${holder} holds`);
    if (machine.openFiles.has(path)) fail('an open file here');
    const lock = getLock(machine);
    if (!lock || isPrivatePath(path)) return;
    const isFirstUse = !this.#grants.has(lock);
    // The host is not told of a withheld file that Git does not track, so each machine's is its own.
    const isUnknown =
      !machine.mount.guard.context.classifier.isTracked(path) &&
      machine.services &&
      isHeldBack(machine.services.paths.get(path));
    const isHosted =
      machine.disk.files.has(path) && !isUnknown && machine.mount.guard.lockManager.mode !== 'standalone';
    if (isFirstUse) this.#grants.set(lock, isHosted ? machine.activeConnection : undefined);
    if (!isConnectionActive(machine, this.#grants.get(lock))) return;
    for (const other of machines) {
      if (other !== machine && isConnectionActive(other, this.#grants.get(getLock(other))))
        fail(`${getLock(other).actor}@${other.name}`);
    }
    for (const claim of isFirstUse ? this.#claims : []) {
      const isOwn = claim.machine === machine && claim.actor === actor;
      const isLive =
        isConnectionActive(claim.machine, claim.connection) &&
        claim.expiresAt - CLOCK_TOLERANCE_MS > process.now();
      if (!isOwn && isLive && isWithin(path, claim.path))
        fail(`a claim of ${claim.actor}@${claim.machine.name}`);
    }
  }
}
