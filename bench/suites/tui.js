// Key latency and resource usage of the TUI on a pseudo-terminal, connected to a mock daemon under heavy load.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildMockDaemonTui, createMockDaemon, serveMockDaemon } from '../../test/tui/mock-daemon.js';
import {
  createActor,
  createEmptyState,
  createEvent,
  createLock,
  createPatch,
} from '../../test/tui/state-fixtures.js';
import { computeMedian, printTable } from '../support/measure.js';
import { PROJECT_ROOT, waitUntil } from '../support/scratch.js';

const TERMINAL_SIZES = ['80x24', '120x40', '200x50'];
const [ACTOR_COUNT, LOCK_COUNT, EVENTS_PER_SECOND, MAX_EVENT_COUNT] = [50, 5000, 1000, 500];
const KEY_PRESS_COUNT = 100;
/** V8 releases memory for some time after the load ends, so that period is excluded from the idle measurement. */
const COOL_DOWN_MS = 30_000;
const IDLE_MS = 40_000;
const TICK_MS = 10;
// eslint-disable-next-line no-control-regex
const SCREEN_CLEAR = /\x1b(\[[23]?J|c)/g;

export default async function runTuiSuite({ scale, isSelected, scratch }) {
  mkdirSync(join(PROJECT_ROOT, '.build'), { recursive: true });
  const directory = mkdtempSync(join(PROJECT_ROOT, '.build/bench-tui-'));
  scratch.defer(() => rmSync(directory, { recursive: true }));
  const program = await buildMockDaemonTui(directory);

  const rows = [];
  for (const size of TERMINAL_SIZES.filter(isSelected))
    rows.push([size, ...(await measureTui(program, size, KEY_PRESS_COUNT * scale, scratch))]);
  console.log(
    `${ACTOR_COUNT} actors, ${LOCK_COUNT} locks, ${EVENTS_PER_SECOND} events a second, ${KEY_PRESS_COUNT * scale} keys\n`,
  );
  const header = [
    'Terminal',
    'Key ms, median',
    '95%',
    'Worst',
    'MiB, halfway',
    'At end',
    'Clears',
    'Busy CPU',
    'Idle CPU',
  ];
  printTable([header, ...rows]);
}

async function measureTui(program, size, keyPressCount, scratch) {
  const states = generateBusyStates();
  const mockDaemon = createMockDaemon(states.next().value, { diff: () => ({ patch: createPatch() }) });
  const socket = join(scratch.root, size);
  const server = await serveMockDaemon(mockDaemon, socket);
  const terminal = await startTerminal(program, socket, size, scratch);
  const loadTimer = setInterval(() => mockDaemon.setState(states.next().value), TICK_MS);

  await terminal.pressKey('2', ` 1 of ${LOCK_COUNT} `);
  await sleep(2000);
  const latenciesMs = [];
  const rssSamplesMib = [];
  const busyCpuPercent = await terminal.measureCpuPercent(async () => {
    for (let key = 1; key <= keyPressCount; key++) {
      // Irregular intervals distribute key presses over the TUI's render cycle.
      await sleep(50 + ((key * 137) % 300));
      latenciesMs.push(await terminal.pressKey('j', ` ${key + 1} of ${LOCK_COUNT} `));
      if (key === Math.floor(keyPressCount / 2) || key === keyPressCount)
        rssSamplesMib.push(terminal.readRssMib());
    }
  });
  clearInterval(loadTimer);
  await sleep(COOL_DOWN_MS);
  const idleCpuPercent = await terminal.measureCpuPercent(() => sleep(IDLE_MS));
  await terminal.quit();
  server.close();

  const sorted = latenciesMs.toSorted((a, b) => a - b);
  const values = [
    computeMedian(sorted),
    sorted[Math.floor(keyPressCount * 0.95)],
    sorted.at(-1),
    ...rssSamplesMib,
    terminal.getClearCount(),
  ];
  return [
    ...values.map((value) => value.toFixed(0)),
    `${busyCpuPercent.toFixed(0)}%`,
    `${idleCpuPercent.toFixed(2)}%`,
  ];
}

/** Yields states with all events due at the current time. Each event replaces one of the last 100 locks. */
function* generateBusyStates() {
  const getAgentName = (number) => `agent-${number % ACTOR_COUNT}`;
  const locks = Array.from({ length: LOCK_COUNT }, (_, index) =>
    createLock(`src/part-${index % 70}/file-${index}.ts`, getAgentName(index)),
  );
  const activity = [];
  const startedAt = performance.now();
  for (let count = 0; ;) {
    for (; count < ((performance.now() - startedAt) * EVENTS_PER_SECOND) / 1000; count++) {
      const path = `test/case-${count}.ts`;
      locks[LOCK_COUNT - 1 - (count % 100)] = createLock(path, getAgentName(count));
      activity.push(
        createEvent(`e${count}`, 'save', getAgentName(count), `saved ${path}`, { paths: [path] }),
      );
    }
    activity.splice(0, activity.length - MAX_EVENT_COUNT);
    const actors = Array.from({ length: ACTOR_COUNT }, (_, index) =>
      createActor(getAgentName(index), `Task ${index} of the big refactor`),
    );
    yield createEmptyState({ actors, locks, uncommitted: locks, activity });
  }
}

async function startTerminal(program, socket, size, scratch) {
  const [columns, rows] = size.split('x');
  const command = `stty cols ${columns} rows ${rows}; echo "pid $$;"; exec "$NODE" "$PROGRAM" "$SOCKET"`;
  const env = {
    PATH: process.env.PATH,
    TERM: 'xterm',
    NODE: process.execPath,
    PROGRAM: program,
    SOCKET: socket,
  };
  const child = spawn('script', ['-qfc', command, '/dev/null'], { env, stdio: ['pipe', 'pipe', 'inherit'] });
  scratch.defer(() => child.kill());
  let output = '';
  let clearCount = 0;
  child.stdout.setEncoding('utf8').on('data', (text) => {
    output += text;
    clearCount += text.match(SCREEN_CLEAR)?.length ?? 0;
  });
  await waitUntil(() => output.includes('Actors'));
  const readProcFile = (file) => readFileSync(`/proc/${pid}/${file}`, 'utf8');
  const [, pid] = /pid (\d+);/.exec(output);
  // User and system time of every thread, in hundredths of a second.
  const readCpuTicks = () =>
    readProcFile('stat')
      .split(' ')
      .slice(13, 15)
      .reduce((sum, field) => sum + Number(field), 0);

  return {
    async pressKey(key, expectedOutput) {
      output = '';
      const pressedAt = performance.now();
      child.stdin.write(key);
      while (!output.includes(expectedOutput))
        await once(child.stdout, 'data', { signal: AbortSignal.timeout(10_000) });
      return performance.now() - pressedAt;
    },
    async measureCpuPercent(task) {
      const [ticksBefore, startedAt] = [readCpuTicks(), performance.now()];
      await task();
      return ((readCpuTicks() - ticksBefore) * 1000) / (performance.now() - startedAt);
    },
    readRssMib: () => Number(/VmRSS:\s+(\d+)/.exec(readProcFile('status'))[1]) / 1024,
    getClearCount: () => clearCount,
    quit() {
      child.stdin.write('q');
      return once(child, 'exit');
    },
  };
}
