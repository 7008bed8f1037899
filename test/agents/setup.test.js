import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { parse } from 'jsonc-parser';
import { expect, test } from 'vitest';
import { insertJsonValue, removeJsonValue } from '../../src/agents/setup/json-edit.ts';
import { createTestEnvironment, expectSuccess } from '../support/environment.js';

const ALL_CLIENTS = ['claude', 'gemini', 'codex', 'copilot', 'cursor', 'windsurf', 'opencode'];
const USER_FILES = {
  'AGENTS.md': Buffer.from('# Caf\xe9\r\n\r\nNo final newline', 'latin1'),
  '.claude/settings.json':
    '\ufeff{\r\n\t"model": "x", // why\r\n\t"hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]}\r\n}\r\n',
  '.gemini/settings.json': '{\n    /* mine */\n    "mcpServers": { "other": { "command": "o" }, },\n}',
  '.codex/config.toml': '# mine\nmodel = "x"\n',
};

async function createRepo(files) {
  const testEnvironment = createTestEnvironment();
  const dir = await testEnvironment.createRepo({ files });
  const repo = testEnvironment.inDirectory(dir);
  const getGitStatus = async () => (await repo.git('status', '--porcelain', '-uall')).stdout;
  return {
    testEnvironment,
    dir,
    ...repo,
    getGitStatus,
    readText: (file) => readFileSync(join(dir, file), 'utf8'),
  };
}

test("keeps the user's settings, is idempotent, and is fully removable", async () => {
  const repo = await createRepo(USER_FILES);
  const dryRun = await expectSuccess(repo.hive(['setup', ...ALL_CLIENTS, '--dry-run']));
  expect(dryRun.stdout).toContain('Would change .gemini/settings.json (hooks, MCP server)');
  expect(await repo.getGitStatus()).toBe('');

  await expectSuccess(repo.hive(['setup', ...ALL_CLIENTS]));
  const claude = repo.readText('.claude/settings.json');
  expect(claude).toContain('"model": "x", // why');
  expect(claude).not.toMatch(/(?<!\r)\n/);
  expect(parse(claude.slice(1)).hooks.Stop.map(({ hooks }) => hooks[0].command)).toEqual([
    'mine',
    'hive hook 2>/dev/null || true',
  ]);
  expect(Object.keys(parse(repo.readText('.gemini/settings.json')).mcpServers)).toEqual(['other', 'hive']);
  expect(JSON.parse(repo.readText('.cursor/hooks.json')).version).toBe(1);
  expect(repo.readText('CLAUDE.md')).toContain('\n@AGENTS.md\n');
  expect(repo.readText('.github/copilot-instructions.md')).toContain('.hive/agent-context.md');

  expect((await repo.hive(['setup', ...ALL_CLIENTS])).stdout).toContain('Nothing to change');
  await expectSuccess(repo.hive(['setup', '--remove']));
  expect(await repo.getGitStatus()).toBe('');
  expect((await repo.git('clean', '-nd')).stdout).toBe('');
});

test('finds an agent by its directory or the setting, and writes once through a link', async () => {
  const repo = await createRepo({ 'AGENTS.md': 'Mine\n' });
  mkdirSync(join(repo.testEnvironment.home, '.claude'));
  symlinkSync('AGENTS.md', join(repo.dir, 'CLAUDE.md'));
  await repo.git('config', 'hive.defaultAgentProvider', 'cursor');
  expect((await repo.hive(['setup'])).stdout).toMatch(/Claude Code.*Cursor/);
  expect(repo.readText('CLAUDE.md').match(/hive:begin|@AGENTS/g)).toEqual(['hive:begin']);
});

test.each([
  ['.mcp.json', '{"a": 1,\n oops}', 'line 2'],
  ['.mcp.json', '{"mcpServers": {"hive": {"command": "apache"}}}', 'another MCP server'],
  ['.claude/settings.json', '{"hooks": []}', 'should be an object'],
  ['AGENTS.md', 'Mine\n<!-- hive:end -->\n', 'or neither'],
  ['AGENTS.md', Buffer.from('\ufeffMine', 'utf16le'), 'not UTF-8'],
])('changes nothing if %s cannot be edited', async (file, content, cause) => {
  const repo = await createRepo({ [file]: content });
  const { code, stderr } = await repo.hive(['setup', 'claude']);
  expect(code).toBe(1);
  expect(stderr).toContain(file);
  expect(stderr).toContain(cause);
  expect(await repo.getGitStatus()).toBe('');
});

test('its hooks let the tool run where Hive is not installed', async () => {
  const repo = await createRepo(USER_FILES);
  await expectSuccess(repo.hive(['setup', ...ALL_CLIENTS]));
  const { stdout } = await repo.sh(`grep -rhoE '"[^"]*hive hook[^"]*"' --include=*.json . | sort -u`);
  const commands = stdout.trim().split('\n').map(JSON.parse);
  expect(commands.length).toBeGreaterThan(2);
  for (const command of commands) {
    const result = await repo.run('env', ['PATH=/nowhere', '/bin/sh', '-c', command]);
    expect(result).toMatchObject({ code: 0, stdout: '', stderr: '' });
  }
});

test('a JSON insertion is undone byte for byte, whatever the layout', () => {
  const trivia = fc.constantFrom('', ' ', '\n  ', '\r\n\t', ' /* a, } */ ', ' // b, "c" ]\n');
  const member = fc.tuple(trivia, trivia, fc.json({ maxDepth: 1 }), trivia);
  const object = fc
    .tuple(fc.array(member, { minLength: 1, maxLength: 3 }), fc.boolean(), trivia)
    .map(([members, comma, end]) => {
      const body = members.map(([a, b, value, c], index) => `${a}"k${index}":${b}${value}${c}`).join(',');
      return `{${body}${comma ? ',' : ''}${end}}`;
    });
  fc.assert(
    fc.property(object, (text) => {
      const added = insertJsonValue(text, ['hooks', 'Stop', -1], { a: 1 });
      expect(parse(added)).toEqual({ ...parse(text), hooks: { Stop: [{ a: 1 }] } });
      expect(removeJsonValue(added, ['hooks', 'Stop', 0])).toBe(text);
    }),
    { seed: 5, numRuns: 500 },
  );
});

test('a CRLF checkout is already set up, and a removal leaves no lone BOM', async () => {
  const repo = await createRepo({ '.mcp.json': '\ufeff{}' });
  await expectSuccess(repo.hive(['setup', ...ALL_CLIENTS]));
  await expectSuccess(
    repo.sh('git add -A; git config core.autocrlf true; git ls-files -z | xargs -0 rm; git checkout .'),
  );
  expect(repo.readText('.opencode/plugins/hive.js')).toContain('\r\n');
  expect((await repo.hive(['setup', ...ALL_CLIENTS])).stdout).toContain('Nothing to change');
  expect((await repo.hive(['setup', '--remove'])).stdout).toContain('Deleted .mcp.json');
});
