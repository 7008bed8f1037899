import { afterEach, describe, expect, test, vi } from 'vitest';
import { ReadTracker } from '../../src/guard/read-tracker.ts';
import { BranchState } from '../../src/server/branch-state.ts';
import { LockTable } from '../../src/server/lock-table.ts';
import { RefUpdateHandler } from '../../src/server/ref-update-handler.ts';
import { SyncEngine } from '../../src/sync/engine/sync-engine.ts';
import { Privacy } from '../../src/sync/privacy/privacy.ts';
import { simulate } from './simulate.js';

const SEEDS = 100;
/** A mutation may fail few seeds, because other safeguards often mask it. */
const SEARCHED_SEEDS = 1000;
const TIMEOUT_MS = 240_000;

async function findFirstFailure(seeds, only, isExpected = () => true) {
  for (let seed = 0; seed < seeds; seed++) {
    const { failure } = await simulate(seed, { only });
    if (failure && isExpected(failure)) return `Seed ${seed}: ${failure.message}`;
  }
  return undefined;
}

async function collectTrace(seed) {
  const lines = [];
  await simulate(seed, { onTrace: (line) => lines.push(line) });
  return lines;
}

afterEach(() => vi.restoreAllMocks());

test(`all checks pass in the first ${SEEDS} seeds`, { timeout: TIMEOUT_MS }, async () => {
  expect(await findFirstFailure(SEEDS)).toBeUndefined();
});

test('a seed gives the same run each time, and another seed another', async () => {
  const trace = await collectTrace(5);
  expect(await collectTrace(5)).toEqual(trace);
  expect(await collectTrace(6)).not.toEqual(trace);
});

describe('the checks catch', { timeout: TIMEOUT_MS }, () => {
  const runSendCycle = SyncEngine.prototype.runSendCycle;
  function sendIndefinitely() {
    this.services.sendQueue.scheduleAfter(1000);
    return runSendCycle.call(this);
  }

  test.each([
    ['a host that grants every lock', 'one writer', LockTable, 'findLockConflict', () => undefined, []],
    [
      'a host that accepts stale saves',
      'lost update',
      BranchState,
      'getRejectionReason',
      () => undefined,
      ['create', 'externalEdit'],
    ],
    ['a guard that tracks no reads', 'lost update', ReadTracker, 'getStaleness', () => undefined, []],
    ['a host that ignores ref updates', 'one tree', RefUpdateHandler, 'enqueue', () => undefined, []],
    [
      'a machine that withholds nothing',
      'private',
      Privacy,
      'evaluateSnapshot',
      async () => 'shared',
      ['pasteSecret'],
    ],
    [
      'a send cycle that always reschedules itself',
      'liveness',
      SyncEngine,
      'runSendCycle',
      sendIndefinitely,
      [],
    ],
  ])('%s', async (_, check, TargetClass, method, mutation, features) => {
    vi.spyOn(TargetClass.prototype, method).mockImplementation(mutation);
    expect(await findFirstFailure(SEARCHED_SEEDS, features, (failure) => failure.check === check)).toContain(
      check,
    );
  });
});
