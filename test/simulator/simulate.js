import { UserError } from '../../src/core/errors.ts';
import { commitNow } from '../../src/sync/commands/commit.ts';
import { resolvePath } from '../../src/sync/commands/resolve.ts';
import { isHeldBack } from '../../src/sync/model/path-state.ts';
import { listPrivateObstacles } from '../../src/sync/status/sync-status.ts';
import { BASE_ACTIONS, OPTIONAL_ACTIONS } from './actions.js';
import {
  checkBranchIsolation,
  checkNoForks,
  recordUndoneEdits,
  checkNoLostUpdates,
  checkDeletedLinesStayDeleted,
  checkOverwritesReported,
  findConvergenceFailure,
} from './checks.js';
import { FAULTS } from './faults.js';
import { returnToMainBranch } from './git-actions.js';
import { InjectedError } from './latency.js';
import { isPrivatePath, SECRET } from './privacy.js';
import { SyscallError, Shell } from './shell.js';
import { traceState } from './trace.js';
import { getLines } from './text.js';
import { Simulation } from './simulation.js';

const ACTORS = ['ann', 'bob'];

const POLL_INTERVAL_MS = 500;
const CONVERGENCE_TIMEOUT_MS = 90_000;
const QUIESCENCE_MS = 1500;

/** Runs one seed. Resolves to its plan, and to the first failed check, if any. */
export async function simulate(seed, { only, onTrace } = {}) {
  const simulation = new Simulation(seed, { only, onTrace });
  await simulation.scheduler.run(async () => {
    await simulation.server.start();
    await Promise.all(simulation.machines.map((machine) => machine.start()));
    await waitForConvergence(simulation);
    await runWorkload(simulation);
    simulation.trace('all faults are over');
    await waitForConvergence(simulation);
    await checkQuiescence(simulation);
    checkBranchIsolation(simulation);
    recordUndoneEdits(simulation);
    checkNoLostUpdates(simulation);
    if (!simulation.plan.movesFiles) checkDeletedLinesStayDeleted(simulation);
    if (simulation.plan.isSerialized) {
      checkOverwritesReported(simulation);
      checkNoForks(simulation);
    }
  });
  if (onTrace) traceState(simulation);
  return { plan: simulation.plan, failure: simulation.scheduler.failure };
}

async function runWorkload(simulation) {
  const { plan, random, scheduler, machines } = simulation;
  const optionalActions = plan.actions.map((name) => OPTIONAL_ACTIONS[name]);
  const faults = [];
  for (const machine of machines)
    machine.onServing = () =>
      ACTORS.forEach((actor) =>
        startAction(simulation, machine, actor, random.pick(Object.values(BASE_ACTIONS))),
      );
  for (let step = 0; step < plan.steps; step++) {
    const machine = random.pick(machines);
    const actions =
      optionalActions.length > 0 && random.drawBoolean(0.6) ? optionalActions : Object.values(BASE_ACTIONS);
    if (plan.faults.length > 0 && random.drawBoolean(plan.faultProbability))
      faults.push(FAULTS[random.pick(plan.faults)](simulation, machine));
    else tryStartAction(simulation, machine, random.pick(ACTORS), random.pick(actions));
    await scheduler.sleep(random.pickLogUniform(1, plan.maxStepIntervalMs));
  }
  await Promise.all(faults);
}

/** Starts an action, unless the actor is in the middle of one. A crash leaves it unfinished. */
function tryStartAction(simulation, machine, actor, action) {
  const { services, busyActors, process } = machine;
  if (services && !process.isSuspended && !busyActors.has(actor))
    startAction(simulation, machine, actor, action);
}

function startAction(simulation, machine, actor, action) {
  const { busyActors, sideBranchActor } = machine;
  if (sideBranchActor && action !== returnToMainBranch) return;
  busyActors.add(actor);
  action(new Shell(simulation, machine, actor))
    .catch((error) => {
      if (error instanceof UserError || error instanceof InjectedError)
        simulation.trace(`${actor}@${machine.name}: ${error.message}`);
      else if (!(error instanceof SyscallError)) simulation.scheduler.fail('error', error.stack);
    })
    .finally(() => busyActors.delete(actor));
}

async function waitForConvergence(simulation) {
  const { scheduler, machines } = simulation;
  for (const deadline = scheduler.elapsedMs + CONVERGENCE_TIMEOUT_MS; ;) {
    await scheduler.sleep(POLL_INTERVAL_MS);
    const busy = machines.find(({ busyActors }) => busyActors.size > 0);
    const failureDetail =
      findConvergenceFailure(simulation) ??
      (busy && `${[...busy.busyActors]} on ${busy.name} never finishes`);
    if (!failureDetail) return;
    if (scheduler.elapsedMs > deadline) return scheduler.fail('one tree', failureDetail);
    for (const machine of machines) runUserRemedy(simulation, machine);
  }
}

/** Runs one command that a user would run to clear what `hive status` reports. */
function runUserRemedy(simulation, machine) {
  const { services, disk, repo, busyActors, autoCommit, name } = machine;
  const secretPath = [...disk.files.keys()].find(
    (path) => !isPrivatePath(path) && getLines(disk.capture(path).content).includes(SECRET),
  );
  const { paths, branchState, branchSync, mainQueue, privacy } = services;
  const needsApproval = (path, state) =>
    !isPrivatePath(path) && (isHeldBack(state) || (state.restriction && disk.files.has(path)));
  const [withheldPath] = paths.entries().find((entry) => needsApproval(...entry)) ?? [];
  const copy = [...privacy.flaggedPaths].find((path) => !isPrivatePath(path) && paths.get(path).restriction);
  const [obstacle] = listPrivateObstacles(services);
  const [uncommitted] = autoCommit ? [] : paths.listKeys('pendingActor');
  if (machine.sideBranchActor) {
    tryStartAction(simulation, machine, machine.sideBranchActor, returnToMainBranch);
  } else if (branchState.status.cause === 'diverged') {
    const choice = simulation.random.pick(['mine', 'theirs']);
    simulation.trace(`${name}: sync --${choice}, because: ${branchState.status.message}`);
    simulation.tokens.wasHistoryChosen = true;
    branchSync.choose(choice);
    mainQueue.wake();
  } else if (repo.operation && busyActors.size === 0) {
    tryStartAction(simulation, machine, 'user', (shell) =>
      shell.git('git bisect reset', () => (repo.operation = null)),
    );
  } else if (copy && !secretPath) {
    tryStartAction(simulation, machine, 'user', () => commitNow(services, 'user', [copy]));
  } else if (secretPath) {
    tryStartAction(simulation, machine, 'user', (shell) =>
      shell.edit(secretPath, (lines) => lines.filter((line) => line !== SECRET)),
    );
  } else if (obstacle) {
    const choice = simulation.random.pick(['mine', 'theirs']);
    tryStartAction(simulation, machine, 'user', () => {
      simulation.trace(`${name}: hive resolve ${obstacle} --${choice}`);
      simulation.tokens.wasHistoryChosen ||= choice === 'mine';
      return resolvePath(services, 'user', obstacle, choice);
    });
  } else if (withheldPath) {
    // A user would not commit a file that is open for writing.
    if (machine.openFiles.has(withheldPath)) return;
    simulation.tokens.wasHistoryChosen ||= paths.get(withheldPath).restriction !== undefined;
    simulation.trace(`${name}: hive commit ${withheldPath}`);
    tryStartAction(simulation, machine, 'user', () => commitNow(services, 'user', [withheldPath]));
  } else if (uncommitted) {
    tryStartAction(simulation, machine, uncommitted, () => commitNow(services, uncommitted, []));
  } else if (repo.staged.size > 0) {
    tryStartAction(simulation, machine, 'user', (shell) => shell.git('git reset', () => repo.staged.clear()));
  }
}

/** Claims may still expire and cause reports, but cycles and messages must stop. */
async function checkQuiescence(simulation) {
  const { scheduler, machines } = simulation;
  const getActivityCount = () =>
    machines.reduce((sum, { services }) => sum + services.notifier.revision, simulation.activity);
  for (const deadline = scheduler.elapsedMs + CONVERGENCE_TIMEOUT_MS; scheduler.elapsedMs < deadline;) {
    const before = getActivityCount();
    await scheduler.sleep(QUIESCENCE_MS);
    if (getActivityCount() > before) continue;
    if (findConvergenceFailure(simulation))
      scheduler.fail('one tree', `after convergence, ${findConvergenceFailure(simulation)}`);
    return;
  }
  scheduler.fail('liveness', 'cycles or messages never stop');
}
