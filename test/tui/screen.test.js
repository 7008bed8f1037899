import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import stringWidth from 'string-width';
import { beforeAll, expect, inject, onTestFinished, test } from 'vitest';
import { KEY_BINDINGS } from '../../src/tui/key-bindings.ts';
import { createTestEnvironment, waitUntil } from '../support/environment.js';
import { buildMockDaemonTui, createMockDaemon, serveMockDaemon } from './mock-daemon.js';
import { createPopulatedState, createEmptyState, createLock, createPatch } from './state-fixtures.js';
import { openTerminal, getSelectedRow, waitForScreen } from './terminal.js';

const PANE_TITLES = [
  'Actors',
  'Files',
  'Conflicts and withheld',
  'Git sync',
  'Decisions and leases',
  'Activity',
];

let program;
beforeAll(async () => {
  program = await buildMockDaemonTui(join(inject('buildDirectory'), 'mock-daemon-tui'));
});

async function startTui(state, { handlers, wrapCommand = (command) => command, ...options } = {}) {
  const testEnvironment = createTestEnvironment();
  const daemon = createMockDaemon(state, { diff: () => ({ patch: createPatch() }), ...handlers });
  const server = await serveMockDaemon(daemon, join(testEnvironment.root, 'daemon.sock'));
  onTestFinished(() => void server.close());
  const terminal = await openTerminal(
    testEnvironment,
    wrapCommand(`node ${program} ${testEnvironment.root}/daemon.sock`),
    options,
  );
  await waitForScreen(terminal, '? help');
  return { testEnvironment, daemon, terminal };
}

async function expectAlignedFrames(terminal, columns, rows) {
  await waitUntil(async () => {
    const lines = (await terminal.captureScreen()).split('\n').slice(0, rows);
    expect(lines[0]).toContain('shop');
    expect(lines.at(-1)).toContain('? help');
    expect(new Set(lines.slice(1, -1).map((line) => stringWidth(line)))).toEqual(new Set([columns]));
  });
}

test('every pane fits 80x24, and the layout follows resizes with wide characters aligned', async () => {
  const { terminal } = await startTui(createPopulatedState('蜂蜜🍯e\u0301\u200b'.repeat(9)));
  await waitForScreen(terminal, ...PANE_TITLES, 'main 3f9c2ab', '1 conflict', '● synced', '価格表.md');
  await expectAlignedFrames(terminal, 80, 24);
  for (const [columns, rows] of [
    [181, 50],
    [120, 20],
    [47, 30],
    [60, 10],
  ]) {
    await terminal.resize(columns, rows);
    await expectAlignedFrames(terminal, columns, rows);
  }
  await terminal.resize(20, 5);
  await waitForScreen(terminal, 'small');
  await terminal.resize(160, 45);
  await waitForScreen(terminal, ...PANE_TITLES, '-const old = 2;');
});

test('an empty state shows hints and the all-committed status', async () => {
  const { terminal } = await startTui(createEmptyState());
  await waitForScreen(terminal, 'Start an agent', 'Every file is free', '✓ all committed');
  await terminal.sendKeys('u');
  await waitForScreen(terminal, 'Select a change in Activity');
});

test('escape sequences are rendered literally in rows, diffs and consoles', async () => {
  const userText = '\x1b]2;x\x07\u202e';
  const handlers = {
    diff: () => ({ patch: createPatch(userText) }),
    leaseConsole: () => ({ output: `\x1b[32mready\x1b[0m\b\r\n` }),
  };
  const { terminal } = await startTui(createPopulatedState(userText), {
    handlers,
    columns: 160,
    rows: 45,
  });
  const escaped = '\\x1b]2;x\\x07\\u202e';
  await waitForScreen(
    terminal,
    `Rework ${escaped}`,
    `src/${escaped}.js`,
    `noted ${escaped}`,
    `fresh = '${escaped}'`,
  );
  await terminal.sendKeys('5', 'Enter');
  await waitForScreen(terminal, 'Console of dev', 'ready\\x08');
  expect(await terminal.queryFormat('#{pane_title}')).not.toBe('x');
});

test('a diff is coloured, unless NO_COLOR is set', async () => {
  const { terminal } = await startTui(createPopulatedState());
  await terminal.sendKeys('Enter');
  await waitForScreen(terminal, '+const fresh');
  expect(await terminal.captureStyledScreen()).toContain('\x1b[32m+const fresh');

  const plain = await startTui(createPopulatedState(), {
    wrapCommand: (command) => `NO_COLOR=1 CI=true ${command}`,
  });
  expect(await getSelectedRow(plain.terminal)).toContain('claude-1');
  expect(await plain.terminal.captureStyledScreen()).not.toMatch(/\[(\d+;)*(3[0-8]|9\d)[;m]/);
});

test('the cursor tracks its item by key, and the filter applies to every pane', async () => {
  const locks = [createLock('b.txt', 'ada'), createLock('c.txt', 'ben')];
  const { terminal, daemon } = await startTui(createEmptyState({ locks }));
  await terminal.typeText('2j');
  await waitUntil(async () => expect(await getSelectedRow(terminal)).toContain('c.txt'));
  daemon.setState(createEmptyState({ locks: [createLock('a.txt', 'ada'), ...locks] }));
  await waitForScreen(terminal, 'a.txt');
  expect(await getSelectedRow(terminal)).toContain('c.txt');

  await terminal.typeText('/ADA b.\r');
  await waitForScreen(terminal, '1 busy', 'b.txt', 'Nothing matches');
  await terminal.sendKeys('Escape');
  await waitForScreen(terminal, '3 busy');
});

test('Enter does not confirm a dialog, and pasted text triggers no key binding', async () => {
  const requests = [];
  const recordRequest = (args) => (requests.push(args), { released: [] });
  const { terminal } = await startTui(createPopulatedState(), {
    handlers: { release: recordRequest, note: recordRequest },
  });
  const pasteText = async (text) => {
    await terminal.runTmux('set-buffer', text);
    await terminal.runTmux('paste-buffer', '-p');
  };
  await pasteText('Ryq');
  await terminal.typeText('R\r');
  await waitForScreen(terminal, 'Force a release?');
  await terminal.typeText('nn');
  await pasteText('one\ntwo');
  await terminal.sendKeys('Home', 'z', 'End', 'BSpace', 'Enter');
  await waitForScreen(terminal, 'Added a note');
  expect(requests).toEqual([{ kind: 'note', text: 'zone tw' }]);
});

test('a state change rewrites only the changed rows', async () => {
  const { terminal, daemon, testEnvironment } = await startTui(createEmptyState());
  const logPath = join(testEnvironment.root, 'output');
  await terminal.runTmux('pipe-pane', `cat > ${logPath}`);
  daemon.setState(createEmptyState({ branch: 'other' }));
  const written = await waitUntil(() =>
    readFile(logPath, 'utf8').then((text) => text.includes('other') && text),
  );
  expect(written).not.toMatch(/Actors|\[[23]?J/);
});

test.each(['q', 'C-c', 'SIGTERM'])('%s restores the terminal state', async (exitTrigger) => {
  const wrapCommand = (command) =>
    `echo before; was=$(stty -g); sh -c 'echo $$ > $HOME/pid; exec ${command}' && [ $was = $(stty -g) ]`;
  const { terminal, testEnvironment } = await startTui(createPopulatedState(), { wrapCommand });
  if (exitTrigger === 'SIGTERM') process.kill(Number(await testEnvironment.read('home/pid')), exitTrigger);
  else await terminal.sendKeys(exitTrigger);
  await waitForScreen(terminal, 'before\nexited with 0');
  expect(await terminal.queryFormat('#{alternate_on} #{cursor_flag} #{wrap_flag}')).toBe('0 1 1');
});

test('Ctrl-Z suspends the TUI, and fg resumes it', async () => {
  const wrapCommand = (command) => `set -m; ${command}; echo suspended; read; fg`;
  const { terminal } = await startTui(createPopulatedState(), { wrapCommand });
  await terminal.sendKeys('C-z');
  await waitForScreen(terminal, 'suspended');
  await terminal.sendKeys('Enter');
  await waitForScreen(terminal, ...PANE_TITLES);
  await terminal.sendKeys('q');
  await waitForScreen(terminal, 'exited with 0');
});

test('hosting requires confirmation, and the full invite can be copied', async () => {
  const invite = `hive1-${'k'.repeat(150)}`;
  const { terminal } = await startTui(createEmptyState(), { handlers: { host: () => ({ invite }) } });
  await terminal.runTmux('set', '-g', 'set-clipboard', 'on');
  await terminal.sendKeys('i');
  await waitForScreen(terminal, 'listen on the network');
  await terminal.sendKeys('y');
  await waitForScreen(terminal, 'copy the command');
  expect((await terminal.captureScreen()).replace(/\s/g, '')).toContain(`'${invite}'`);
  await terminal.sendKeys('y');
  await waitUntil(async () => expect(await terminal.runTmux('show-buffer')).toBe(`hive join ${invite}`));
});

test('docs/views.md lists every key binding with its help text', async () => {
  const manual = (await readFile(new URL('../../docs/views.md', import.meta.url), 'utf8')).replace(
    / +/g,
    ' ',
  );
  for (const { keys, help } of KEY_BINDINGS)
    expect(manual).toContain(`| \`${keys.join('` `')}\` | ${help} |`);
});
