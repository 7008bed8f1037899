import { readdirSync, readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { isAlive, readProcessStat } from '../../src/agents/process.ts';
import { killProcess } from '../support/processes.js';
import { expectSuccess, waitUntil, writeFiles } from '../support/environment.js';
import { createProcessFixture } from './process-fixture.js';

/** For processes that leave the process group which the test environment kills. */
async function killAfterTest(processes, ...labels) {
  const pids = await Promise.all(labels.map(processes.waitForPid));
  onTestFinished(() => pids.forEach(killProcess));
}

test('tid 0 and an exited process resolve to `unknown`', async () => {
  const { callers, testEnvironment } = await createProcessFixture();
  const exited = testEnvironment.start('true');
  await exited.done;
  expect([0, exited.pid].map((tid) => callers.identify(tid).actor.name)).toEqual(['unknown', 'unknown']);
});

test('the nearest explicit name takes precedence, is sanitized, and survives a cleared environment', async () => {
  const { startScript } = await createProcessFixture();
  const processes = startScript(
    `pause plain & env -i "$(command -v pause)" emptied & claude 'pause agent' &
     HIVE_AGENT=$' zo\\xc3\\xab\\e\\n@x ' pause odd & HIVE_AGENT= HIVE_ACTOR=other pause alias &
     HIVE_AGENT=${'x'.repeat(99)} pause long & wait`,
    { as: 'alice' },
  );
  const names = await Promise.all(
    ['plain', 'emptied', 'agent', 'odd', 'alias', 'long'].map(
      async (label) => (await processes.getActor(label)).name,
    ),
  );
  expect(names).toEqual(['alice', 'alice', 'alice', 'zoë -x', 'other', 'x'.repeat(64)]);
});

test('each instance of an agent is one actor, with its launcher and its shells', async () => {
  const { startScript } = await createProcessFixture();
  const processes =
    startScript(`gemini 'pause launcher & gemini "setsid pause child"' & gemini 'pause second' &
    claude 'pause outer & bash -c "claude \\"pause inner\\"; :"' & wait`);
  await killAfterTest(processes, 'child');
  const names = [];
  for (const label of ['child', 'launcher', 'second', 'outer', 'inner'])
    names.push((await processes.getActor(label)).name);
  expect(names).toEqual(['gemini-1', 'gemini-1', 'gemini-2', 'claude-1', 'claude-2']);
});

test('terminals, and sessions without one, are distinct actors', async () => {
  const { startScript } = await createProcessFixture();
  const inTerminal = `script -qc 'pause a & pause b & wait' /dev/null`;
  const processGroups = [inTerminal, inTerminal, 'pause a & pause b & wait', 'pause a & pause b & wait'].map(
    (script) => startScript(script),
  );
  const names = [];
  for (const processes of processGroups)
    names.push([(await processes.getActor('a')).name, (await processes.getActor('b')).name]);
  expect(names).toEqual(['terminal-1', 'terminal-2', 'bash-1', 'bash-2'].map((name) => [name, name]));
});

test('an orphan stays with its terminal, or with the agent that its environment names', async () => {
  const { startScript } = await createProcessFixture();
  const terminal = startScript(`script -qc '(pause orphan &); pause shell; :' /dev/null`);
  const agent = startScript(`claude 'CLAUDE_PID=$$ setsid -w sh -c "pause orphan &"; pause shell'`);
  await killAfterTest(agent, 'orphan');
  for (const processes of [terminal, agent]) {
    await processes.waitForPid('shell');
    expect(await processes.getActor('orphan')).toBe(await processes.getActor('shell'));
  }
});

test('a process keeps its actor when its exited parent is pruned', async () => {
  const { startScript, callers, repo } = await createProcessFixture();
  const processes = startScript(
    `claude 'sh -c "echo parent=\\$\\$; pause child & until [ -e go ]; do sleep 0.01; done"; pause shell'`,
  );
  const [actor, parent] = [await processes.getActor('child'), await processes.waitForPid('parent')];
  await writeFiles(repo, { go: '' });
  await waitUntil(() => !readProcessStat(parent));
  callers.pruneExitedProcesses();
  expect([await processes.getActor('child'), await processes.getActor('shell')]).toEqual([actor, actor]);
  expect(actor.name).toBe('claude-1');
});

test('an exec is detected, and search tools do not count as readers', async () => {
  const { startScript, callers, repo } = await createProcessFixture();
  const processes = startScript(`(echo "fork=$BASHPID"; until [ -e go ]; do sleep 0.01; done
    HIVE_AGENT=late exec rg -c 'echo "search=$$"; sleep 60; :'); :`);
  expect(await processes.getIdentity('fork')).toMatchObject({
    countsAsRead: true,
    actor: { kind: 'program' },
  });
  await writeFiles(repo, { go: '' });
  const pid = await processes.waitForPid('search');
  expect(await waitUntil(() => callers.identify(pid) ?? false)).toMatchObject({
    countsAsRead: false,
    actor: { name: 'late' },
  });
});

test('a thread belongs to its process', async () => {
  const { startScript, identify } = await createProcessFixture();
  const processes = startScript(
    `HIVE_AGENT=threads node -e 'console.log("node=" + process.pid); setTimeout(() => {}, 60000)'`,
  );
  const pid = await processes.waitForPid('node');
  const tid = Number(readdirSync(`/proc/${pid}/task`).find((name) => Number(name) !== pid));
  expect(await identify(tid)).toMatchObject({ pid, actor: { name: 'threads' } });
});

test('a binding overrides an inherited name but not a nearer one, and ends with its process', async () => {
  const { startScript, callers } = await createProcessFixture();
  const processes = startScript(`echo "run=$$"; pause child & HIVE_AGENT=near pause named & wait`, {
    as: 'far',
  });
  expect((await processes.getActor('child')).name).toBe('far');
  const pid = await processes.waitForPid('run');
  expect(callers.bind(pid, { forced: false }).name).toBe('far');
  const actor = callers.bind(pid, { name: 'bound', forced: true });
  expect(await processes.getIdentity('child')).toMatchObject({ actor, forced: true });
  expect((await processes.getActor('named')).name).toBe('near');
  expect(callers.reap()).toEqual([]);
  killProcess(pid);
  await waitUntil(() => expect(callers.reap()).toEqual([actor]));
  expect(await processes.getIdentity('child')).toMatchObject({ actor: { name: 'far' }, forced: false });
});

test('a binding without a name keeps an agent, and is otherwise a new actor', async () => {
  const { startScript, callers } = await createProcessFixture();
  const processes = startScript(`claude 'pause agent' & pause plain & wait`);
  const bind = async (label) =>
    callers.bind((await processes.getIdentity(label)).pid, { forced: false }).name;
  expect([await bind('agent'), await bind('plain')]).toEqual(['claude-1', 'run-1']);
});

test('isAlive is false for a zombie and for a reused pid', async () => {
  const { startScript } = await createProcessFixture();
  const pid = await startScript('pause child & exec sleep 60').waitForPid('child');
  const process = readProcessStat(pid);
  expect([isAlive(process), isAlive({ pid, startTime: '1' })]).toEqual([true, false]);
  killProcess(pid);
  await waitUntil(() => !isAlive(process));
  expect(readFileSync(`/proc/${pid}/stat`, 'utf8')).toContain(') Z ');
});

test('a hook is part of its Git command, if that is on this repo', async () => {
  const { startScript, testEnvironment, repo } = await createProcessFixture({ aliases: { co: 'checkout' } });
  const hooks = testEnvironment.allocatePath('hooks');
  await expectSuccess(
    testEnvironment.inDirectory(repo)
      .sh(`mkdir ${hooks}; printf '#!/bin/sh\npause hook\n' > ${hooks}/post-checkout; chmod +x ${hooks}/*
      git config --global core.hooksPath ${hooks}; git config --global alias.co checkout
      git branch src; git -c core.hooksPath= clone -q . nested`),
  );
  const detectCommand = async (script) => (await startScript(`exec 2>&1; ${script}`).getIdentity('hook')).git;
  expect(await detectCommand('cd src; git co b.txt')).toMatchObject({
    effect: 'mutating',
    title: 'git checkout',
  });
  expect(await detectCommand(`cd /; git -C ${repo} checkout src`)).toMatchObject({ effect: 'switch' });
  expect(await detectCommand(`git -c 'alias.go=!git checkout main' go`)).toMatchObject({ effect: 'switch' });
  expect(await detectCommand('git -C nested checkout -b other')).toBeNull();
  expect(await detectCommand('git --git-dir=nested/.git --work-tree=nested checkout main')).toBeNull();
});

test("hooks distinguish the sessions of Codex's shared server", async () => {
  const { startScript, callers } = await createProcessFixture();
  const processes = startScript(
    `codex app-server 'pause hookA & pause hookB & pause patch & CODEX_SESSION_ID=b pause shell'`,
  );
  expect((await processes.getActor('shell')).name).toBe('codex-1');
  expect(callers.listSharedServerActors()).toEqual(['codex-1']);

  const joinSession = async (label, id, mayCreate) =>
    callers.joinSession((await processes.getIdentity(label)).pid, id, mayCreate)?.name;
  expect([await joinSession('hookA', 'a', false), await joinSession('hookA', 'a', true)]).toEqual([
    undefined,
    'codex-1',
  ]);
  expect(await joinSession('hookB', 'b', true)).toBe('codex-2');
  callers.expectEdits('b', ['a.txt']);
  expect((await processes.getActor('shell')).name).toBe('codex-2');
  expect((await processes.getActor('patch', 'a.txt')).name).toBe('codex-2');
  expect((await processes.getActor('patch', 'other.txt')).name).toBe('codex-1');
  expect(callers.listSharedServerActors()).toEqual([]);
  callers.endSession('b');
  expect(callers.reap().map(({ name }) => name)).toEqual(['codex-2']);
});
