import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

/** Tests that run in the worker's process and need neither a build nor a mount. */
const UNIT_TESTS = [
  'test/{link,merge,paths,protocol,scripts,simulator,store,sync}/**/*.test.js',
  'test/agents/{context,git-effect,payloads}.test.js',
  'test/cli/terminal-text.test.js',
  'test/fs/{request,tree}.test.js',
  'test/mount/{actor-eviction,reads}.test.js',
  'test/safety/conflict-recovery.test.js',
  'test/team/{host-timers,late-responses}.test.js',
  'test/tui/text.test.js',
];

/** Short files with long run times. Without cached durations, Vitest would start them last. */
const SLOW_TEST_PATTERN = /\/(crash|demo|diff-and-squash|install|lost-updates|simulator|stores)\.test\.js$/;

class SlowFirstSequencer extends BaseSequencer {
  async sort(files) {
    const isSlow = (file) => SLOW_TEST_PATTERN.test(file.moduleId);
    return (await super.sort(files)).sort((a, b) => isSlow(b) - isSlow(a));
  }
}

export default defineConfig({
  test: {
    // Integration tests often wait on debounce windows and timeouts, so one worker per core leaves cores idle.
    maxWorkers: Math.min(2 * availableParallelism(), 8),
    sequence: { sequencer: SlowFirstSequencer },
    projects: [
      { test: { name: 'unit', include: UNIT_TESTS, testTimeout: 60_000 } },
      {
        test: {
          name: 'integration',
          include: ['test/**/*.test.js'],
          exclude: UNIT_TESTS,
          globalSetup: 'test/support/build-once.js',
          testTimeout: 120_000,
          hookTimeout: 60_000,
        },
      },
    ],
  },
});
