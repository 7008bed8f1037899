import { MACHINE_TIMEOUT_MS } from '../../src/protocol/channel.ts';
import { prepareUnmount } from '../../src/sync/commands/unmount.ts';
import { checkAfterCrash } from './checks.js';

function waitForOutage({ scheduler, random }) {
  return scheduler.sleep(random.pickLogUniform(50, 1.5 * MACHINE_TIMEOUT_MS));
}

async function restartHost(simulation, erasesStore) {
  if (!simulation.server.host) return;
  simulation.trace(erasesStore ? 'the host is erased' : 'the host crashes');
  simulation.server.crash({ erasesStore });
  if (erasesStore) simulation.tokens.recordHostErase();
  await waitForOutage(simulation);
  simulation.trace('the host starts');
  await simulation.server.start();
}

/** Suspends the timers and sockets of `process`, as SIGSTOP or a system sleep does. */
async function stallProcess(simulation, name, process) {
  simulation.trace(`${name} stalls`);
  process.suspend();
  await waitForOutage(simulation);
  simulation.trace(`${name} resumes`);
  process.resume();
}

/** Each function resolves when its fault has ended. */
export const FAULTS = {
  async unreliableNetwork(simulation) {
    simulation.networkFaultRate = simulation.random.pickLogUniform(0.02, 0.3);
    await waitForOutage(simulation);
    simulation.networkFaultRate = 0;
  },

  async partition(simulation, machine) {
    simulation.trace(`${machine.name} is partitioned`);
    machine.isPartitioned = true;
    await waitForOutage(simulation);
    simulation.trace(`${machine.name} is reachable`);
    machine.isPartitioned = false;
  },

  async gitFailure(simulation, machine) {
    machine.gitFailureRate = simulation.random.pickLogUniform(0.03, 0.3);
    await waitForOutage(simulation);
    machine.gitFailureRate = 0;
  },

  stall: (simulation, { name, process }) => stallProcess(simulation, name, process),
  hostStall: (simulation) => stallProcess(simulation, 'the host', simulation.server.process),

  async crash(simulation, machine) {
    if (!machine.services) return;
    simulation.trace(`${machine.name} crashes`);
    machine.crash();
    checkAfterCrash(simulation, machine);
    await waitForOutage(simulation);
    simulation.trace(`${machine.name} starts`);
    await machine.start();
  },

  async remount(simulation, machine) {
    const { services, process, name, busyActors } = machine;
    if (!services || process.isSuspended || busyActors.size > 0) return;
    simulation.trace(`${name} unmounts`);
    machine.services = undefined;
    await prepareUnmount(services, false);
    await machine.engine.stop(true);
    process.kill();
    await waitForOutage(simulation);
    simulation.trace(`${name} starts`);
    await machine.start();
  },

  hostCrash: (simulation) => restartHost(simulation, false),
  hostErased: (simulation) => restartHost(simulation, true),
};
