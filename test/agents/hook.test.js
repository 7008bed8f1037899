import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { createTestEnvironment, expectSuccess, waitUntil } from '../support/environment.js';
import { LINES, mountTestRepo } from './mount-fixture.js';

const LONG_DEBOUNCE = { flags: ['--quiet-ms', '60000'] };
const createToolPayload = (hook_event_name, tool_name, tool_input) => ({
  hook_event_name,
  session_id: 's',
  tool_name,
  tool_input,
});
const WRITE = { file_path: 'a.txt', content: 'x' };

/** Returns the hook output that the client passes to the model. */
async function runHook(mount, payload, as = 'me') {
  const { stdout } = await expectSuccess(mount.hive(['hook'], { as, input: JSON.stringify(payload) }));
  return stdout && JSON.parse(stdout).hookSpecificOutput;
}

test('lets the tool run outside a mount, and on any input', async () => {
  const testEnvironment = createTestEnvironment();
  for (const input of [JSON.stringify(createToolPayload('PreToolUse', 'Write', WRITE)), '', '{', 'null']) {
    expect(await testEnvironment.hive(['hook'], { input })).toMatchObject({
      code: 0,
      stdout: '',
      stderr: '',
    });
  }
});

test('loads no package, since it runs around every tool call', async () => {
  const entryPoints = [fileURLToPath(new URL('../../src/agents/hooks/run-hook.ts', import.meta.url))];
  const { metafile } = await build({
    entryPoints,
    bundle: true,
    platform: 'node',
    write: false,
    metafile: true,
  });
  expect(Object.keys(metafile.inputs).filter((file) => file.includes('node_modules'))).toEqual([]);
});

test('sends the full context at session start, and then only changes', async () => {
  const mount = await mountTestRepo();
  const submitPrompt = () => runHook(mount, { hook_event_name: 'UserPromptSubmit', session_id: 's' });
  expect(
    (await runHook(mount, { hook_event_name: 'SessionStart', session_id: 's' })).additionalContext,
  ).toContain('You are me');
  expect(await submitPrompt()).toBe('');
  await expectSuccess(mount.hive(['note', '--kind', 'decision', 'Use UTC'], { as: 'ada' }));
  expect((await submitPrompt()).additionalContext).toMatch(/^# Hive: updates[^]*ada: "Use UTC"/);
  expect(await submitPrompt()).toBe('');
});

test("denies in each client's own format, naming the holder and the intent", async () => {
  const mount = await mountTestRepo();
  await expectSuccess(mount.hive(['claim', 'a.txt', '--intent', 'Renaming'], { as: 'ada' }));
  const reason = expect.stringMatching(/a\.txt is busy: ada .*"Renaming"/);
  const sendPayload = (payload, ...args) =>
    mount.hive(['hook', ...args], { as: 'me', input: JSON.stringify(payload) });
  const cases = [
    [
      createToolPayload('PreToolUse', 'Edit', { file_path: `${mount.dir}/a.txt` }),
      { hookSpecificOutput: { permissionDecision: 'deny', permissionDecisionReason: reason } },
    ],
    [createToolPayload('BeforeTool', 'write_file', WRITE), { decision: 'deny', reason }],
    [
      { toolName: 'edit', toolArgs: '{"path":"a.txt"}' },
      { permissionDecision: 'deny', permissionDecisionReason: reason },
    ],
    [
      { ...createToolPayload('preToolUse', 'Delete', { path: 'a.txt' }), cursor_version: '1' },
      { permission: 'deny', agent_message: reason },
    ],
  ];
  for (const [payload, expected] of cases)
    expect(JSON.parse((await sendPayload(payload)).stdout)).toMatchObject(expected);
  expect(await sendPayload({ agent_action_name: 'pre_write_code', tool_info: WRITE })).toMatchObject({
    code: 2,
    stderr: reason,
  });
});

test("locks all of a patch's paths or none, and releases unused locks", async () => {
  const mount = await mountTestRepo();
  const patch = { command: '*** Begin Patch\n*** Delete File: a.txt\n*** Delete File: b.txt\n*** End Patch' };
  const listLocks = async () => (await mount.getStatus()).locks.map(({ actor, path }) => `${actor} ${path}`);
  await expectSuccess(mount.hive(['claim', 'b.txt'], { as: 'ada' }));
  expect(
    (await runHook(mount, createToolPayload('PreToolUse', 'apply_patch', patch))).permissionDecision,
  ).toBe('deny');
  expect(await listLocks()).toEqual([]);
  await expectSuccess(mount.hive(['release'], { as: 'ada' }));
  expect(
    (await runHook(mount, createToolPayload('PreToolUse', 'apply_patch', patch))).permissionDecision,
  ).toBeUndefined();
  expect(await listLocks()).toEqual(['me a.txt', 'me b.txt']);
  await runHook(mount, createToolPayload('PostToolUseFailure', 'apply_patch', patch));
  expect(await listLocks()).toEqual([]);
});

test('waits for a lock that is about to be released', async () => {
  const mount = await mountTestRepo();
  await expectSuccess(mount.sh('echo six >> a.txt', { as: 'ada' }));
  expect(
    (await runHook(mount, createToolPayload('PreToolUse', 'Edit', { file_path: 'a.txt' })))
      .permissionDecision,
  ).toBeUndefined();
  expect((await mount.getStatus()).locks).toMatchObject([{ actor: 'me' }]);
});

test("denies a whole-file write until the model itself has read another's change", async () => {
  const mount = await mountTestRepo();
  const getWriteDenial = async () =>
    (await runHook(mount, createToolPayload('PreToolUse', 'Write', WRITE))).permissionDecisionReason;
  const editAsAda = () =>
    expectSuccess(mount.sh('cat a.txt; echo more >> a.txt; hive commit', { as: 'ada' }));
  await runHook(mount, createToolPayload('PreToolUse', 'Read', { file_path: 'a.txt' }));
  await mount.sh('cat a.txt', { as: 'me' });
  await editAsAda();
  // Neither a tool's read nor the actor's later edit counts as a read by the model.
  await expectSuccess(mount.sh('sed -i s/one/1/ a.txt', { as: 'me' }));
  expect(await getWriteDenial()).toContain('ada has changed a.txt since you read it');
  await runHook(mount, createToolPayload('PreToolUse', 'Read', { file_path: 'a.txt' }));
  expect(await getWriteDenial()).toBeUndefined();

  await runHook(mount, { hook_event_name: 'Stop' });
  await editAsAda();
  expect(await getWriteDenial()).toContain('ada has changed');
  await mount.sh('cat a.txt', { as: 'me' });
  await runHook(mount, createToolPayload('PostToolUse', 'Bash', { command: 'cat a.txt' }));
  expect(await getWriteDenial()).toBeUndefined();
});

test('explains a failed write, commits at the end of a turn and releases at exit', async () => {
  const mount = await mountTestRepo(LONG_DEBOUNCE);
  await runHook(mount, { hook_event_name: 'SessionStart', session_id: 's' });
  await expectSuccess(mount.hive(['claim', 'a.txt', '--intent', 'Renaming'], { as: 'ada' }));
  await mount.sh('hive claim b.txt; echo x >> b.txt; echo x >> a.txt', { as: 'me' });
  expect(
    (await runHook(mount, createToolPayload('PostToolUseFailure', 'Bash', {}))).additionalContext,
  ).toMatch(/a\.txt.*ada.*Renaming/);

  await runHook(mount, { hook_event_name: 'Stop' });
  expect((await mount.git('show', 'HEAD:b.txt')).stdout).toBe(`${LINES}x\n`);
  expect((await mount.getStatus()).claims).toHaveLength(2);
  await runHook(mount, { hook_event_name: 'SessionEnd' });
  expect((await mount.getStatus()).claims).toMatchObject([{ actor: 'ada' }]);
});

test('the files in .hive are generated per reader', async () => {
  const mount = await mountTestRepo();
  const runAs = (name, script) => mount.sh(script, { as: name });
  await expectSuccess(runAs('ada', 'node .hive/file-guard.mjs claim a.txt Renaming things'));
  expect(await runAs('bob', 'node .hive/file-guard.mjs claim a.txt')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('ada'),
  });
  const context = (await runAs('bob', 'cat .hive/agent-context.md')).stdout;
  expect(context).toMatch(/You are bob[^]*a\.txt: claimed by ada for "Renaming things"/);
  expect((await runAs('bob', 'hive context')).stdout).toBe(context);
  expect(JSON.parse((await runAs('ada', 'cat .hive/session.json')).stdout)).toMatchObject({
    actor: 'ada',
    branch: 'main',
  });
  await expectSuccess(runAs('ada', 'node .hive/file-guard.mjs release a.txt'));
  await waitUntil(async () => expect((await mount.getStatus()).claims).toEqual([]));
});

test("OpenCode's plugin injects the context, and denies an edit of a busy file", async () => {
  const mount = await mountTestRepo();
  await expectSuccess(mount.sh('hive setup opencode && hive claim a.txt --intent Renaming', { as: 'ada' }));
  const host = `
    const plugin = await Hive({ directory: process.cwd() }), system = [];
    await plugin['experimental.chat.system.transform']({ sessionID: 's' }, { system });
    console.log(system[0]);
    await plugin['tool.execute.before']({ tool: 'edit', sessionID: 's' }, { args: { filePath: 'a.txt' } });`;
  const input = (await mount.read('.opencode/plugins/hive.js')) + host;
  expect(await mount.run('node', ['--input-type=module'], { as: 'me', input })).toMatchObject({
    stdout: expect.stringContaining('You are me'),
    stderr: expect.stringContaining('a.txt is busy: ada'),
  });
});
