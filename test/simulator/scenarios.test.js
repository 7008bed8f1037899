// Failures that cannot be injected into a real mount.
import { expect, test, vi } from 'vitest';
import { GuardCommands } from '../../src/guard/commands.ts';
import { undoChange } from '../../src/sync/commands/undo.ts';
import { getSyncStatus } from '../../src/sync/status/sync-status.ts';
import { findConvergenceFailure } from './checks.js';
import { Shell } from './shell.js';
import { Simulation } from './simulation.js';
import { getLines } from './text.js';

/** Runs `scenario` on connected machines with no random actions or faults, and then expects them to converge. */
async function runScenario(scenario) {
  const simulation = new Simulation(1, { only: [] });
  const { scheduler, server, machines } = simulation;
  async function waitUntil(condition) {
    for (const deadline = scheduler.elapsedMs + 30_000; !condition(); await scheduler.sleep(50))
      if (scheduler.elapsedMs > deadline) throw new Error(`Timed out waiting for ${condition}`);
  }
  const waitForConvergence = () => waitUntil(() => !findConvergenceFailure(simulation));
  await scheduler.run(async () => {
    await server.start();
    await Promise.all(machines.map((machine) => machine.start()));
    await waitForConvergence();
    const createShell = (machine) => new Shell(simulation, machine, 'ann');
    await scenario({ machines, createShell, waitUntil, waitForConvergence });
    await waitForConvergence();
  });
  expect(scheduler.failure).toBeUndefined();
}

const appendLine = (lines) => [...lines, 'more'];

test('a failed Git call is reported and retried, and the machine then catches up', () =>
  runScenario(async ({ machines: [first, second], createShell, waitUntil, waitForConvergence }) => {
    second.gitFailureRate = 1;
    second.services.repoState.markChanged();
    await createShell(first).edit('a', appendLine);
    await waitUntil(() => second.services.problems.has('cycle'));
    expect(getSyncStatus(second.services).state).toBe('syncing');
    second.gitFailureRate = 0;
    await waitForConvergence();
    expect(getLines(second.disk.capture('a').content)).toContain('more');
  }));

test('an undo that fails halfway and cannot roll back names the file that it changed', ({ onTestFinished }) =>
  runScenario(async ({ machines: [machine], createShell, waitForConvergence }) => {
    await Promise.all(['a', 'b'].map((path) => createShell(machine).edit(path, appendLine)));
    await waitForConvergence();
    const { applyWrites } = GuardCommands.prototype;
    const spy = vi
      .spyOn(GuardCommands.prototype, 'applyWrites')
      .mockImplementationOnce(function (writes, sequence) {
        return [...applyWrites.call(this, writes.slice(0, 1), sequence), { error: 'EIO' }];
      })
      .mockImplementationOnce(() => [{ error: 'EIO' }]);
    onTestFinished(() => spy.mockRestore());
    await expect(undoChange(machine.services, 'ann', {})).rejects.toThrow(
      /[ab] was changed and could not be restored/,
    );
  }));
