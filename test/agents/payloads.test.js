// The fixtures are what Gemini CLI 0.72.0 and Codex 0.177.4 sent in scripts/real-agents.js, with paths shortened.
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DIALECTS } from '../../src/agents/hooks/dialects.ts';
import { parseHookCall } from '../../src/agents/hooks/hook-call.ts';

const readFixture = (client) =>
  readFileSync(new URL(`fixtures/${client}.jsonl`, import.meta.url), 'utf8')
    .trim()
    .split('\n');
const parsePayload = (payload, env = {}) => parseHookCall(JSON.stringify(payload), [], env);
const parseFixture = (client) => readFixture(client).map((line) => parseHookCall(line, [], {}));

test.each(['gemini', 'codex'])('parses every event of a %s session', (client) => {
  const calls = parseFixture(client);
  expect(new Set(calls.map(({ event }) => event))).toEqual(
    new Set(['start', 'turn', 'before', 'after', 'stop', 'end']),
  );
  for (const call of calls) expect(call).toMatchObject({ directory: '/mount', session: calls[0].session });
  expect(calls.find(({ event }) => event === 'before').dialect.formatDenial('no')).toEqual(
    DIALECTS[client].formatDenial('no'),
  );
});

test('extracts the paths that tools read and write', () => {
  const getBeforeCalls = (client) => parseFixture(client).filter(({ event }) => event === 'before');
  expect(getBeforeCalls('gemini')).toMatchObject([
    { reads: ['a.txt'], writes: [] },
    { writes: ['c.txt'], overwrites: ['c.txt'] },
    { command: 'hive context', writes: [] },
  ]);
  expect(getBeforeCalls('codex')[0]).toMatchObject({ writes: ['a.txt', 'c.txt'], overwrites: [] });
});

test("Gemini's failed tool is explained by a denial, which keeps the error", () => {
  const call = parsePayload({ hook_event_name: 'AfterTool', tool_response: { error: { message: 'EBUSY' } } });
  expect(call.dialect.formatContext('ada holds it', call).json).toEqual({
    decision: 'deny',
    reason: 'EBUSY\nada holds it',
  });
});

test("clients that run Claude Code's hooks are detected as their own dialect", () => {
  const payload = { hook_event_name: 'PreToolUse' };
  expect(parsePayload({ ...payload, timestamp: 'now' }, { COPILOT_CLI: '1' }).dialect).toBe(DIALECTS.copilot);
  expect(parsePayload(payload, { DEVIN_PROJECT_DIR: '/' }).dialect).toBe(DIALECTS.devin);
  expect(parsePayload({ ...payload, transcript_path: '/' }, { COPILOT_CLI: '1' }).dialect).toBe(
    DIALECTS.claude,
  );
});

test("a patch yields exactly its headers' paths, regardless of its body lines", () => {
  const path = fc
    .string({ unit: 'grapheme', minLength: 1 })
    .filter((text) => text === text.trim() && !text.includes('\n'));
  const section = fc.tuple(fc.constantFrom('Add', 'Update', 'Delete'), path);
  const BODIES = {
    Add: ['+*** Add File: no'],
    Update: ['@@', ' *** Delete File: no', '-*** Move to: no'],
    Delete: [],
  };
  fc.assert(
    fc.property(fc.array(section), fc.constantFrom('\n', '\r\n'), (sections, newline) => {
      const lines = sections.flatMap(([action, name]) => [`*** ${action} File: ${name}`, ...BODIES[action]]);
      const command = ['*** Begin Patch', ...lines, '*** End Patch'].join(newline);
      const { writes } = parsePayload({
        hook_event_name: 'PreToolUse',
        tool_name: 'apply_patch',
        tool_input: { command },
      });
      expect(writes).toEqual([...new Set(sections.map(([, name]) => name))]);
    }),
    { seed: 5 },
  );
});

test('arbitrary field values yield string paths or no result, and never throw', () => {
  const payloads = [...readFixture('gemini'), ...readFixture('codex')].map((line) => JSON.parse(line));
  const fields = [...new Set(payloads.flatMap(Object.keys)), 'toolArgs', 'tool_info', 'workspace_roots'];
  const mutations = fc.dictionary(fc.constantFrom(...fields), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 3 });
  fc.assert(
    fc.property(fc.constantFrom(...payloads), mutations, (payload, changes) => {
      const {
        reads = [],
        writes = [],
        directory = '',
        session = '',
      } = parsePayload({ ...payload, ...changes }) ?? {};
      return [...reads, ...writes, directory, session].every((value) => typeof value === 'string');
    }),
    { seed: 5, numRuns: 500 },
  );
});
