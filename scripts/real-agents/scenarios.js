// The part of real-agents.js that runs inside the namespaces.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createHome, runClient, runCodexTerminals } from './clients.js';
import { createDeferred } from './model.js';

const [scratchDirectory, clientsDirectory, buildDirectory, nameFilter] = process.argv.slice(2);
const PATH = [
  join(scratchDirectory, 'bin'),
  join(clientsDirectory, 'node_modules/.bin'),
  dirname(process.execPath),
  process.env.PATH,
].join(':');
const env = {
  PATH,
  ...createHome(scratchDirectory, 'user', { '.gitconfig': '[user]\nname = Ada\nemail = ada@example.com\n' }),
};
const runShell = (cwd, script) => execFileSync('sh', ['-ec', script], { cwd, env, encoding: 'utf8' });

// Logs each hook payload; test/agents/fixtures is derived from this log.
mkdirSync(join(scratchDirectory, 'bin'));
writeFileSync(
  join(scratchDirectory, 'bin/hive'),
  `#!/bin/sh
[ "$1" = hook ] || exec ${buildDirectory}/hive.cjs "$@"
input=$(cat); printf '%s\\n' "$input" >> ${scratchDirectory}/payloads.jsonl; printf %s "$input" | ${buildDirectory}/hive.cjs "$@"\n`,
  { mode: 0o755 },
);

function mountRepo(name, setup) {
  const [repo, mount] = [join(scratchDirectory, `${name}-repo`), join(scratchDirectory, name)];
  runShell(
    scratchDirectory,
    `git init -q -b main ${repo}; cd ${repo}; printf 'one\\ntwo\\nthree\\nfour\\nfive\\n' | tee a.txt b.txt > c.txt`,
  );
  runShell(repo, `${setup}; git add -A; git commit -qm Start; hive mount ${repo} ${mount}`);
  return { scratchDirectory, PATH, repo, mount, readFile: (file) => readFileSync(join(repo, file), 'utf8') };
}

const buildFileUpdate = (file, from, to) => `*** Update File: ${file}\n@@\n-${from}\n+${to}\n`;
const buildPatchCall = (...parts) => ['apply_patch', `*** Begin Patch\n${parts.join('')}*** End Patch\n`];
const buildShellCall = (cmd) => ['exec_command', { cmd, login: false }];
const STALE_COPY = { file_path: 'a.txt', content: 'one\ntwo\nthree\nfour\nGEMINI\n' };

async function testWithHooks() {
  const fixture = mountRepo('hooks', 'hive setup gemini codex');
  runShell(fixture.mount, 'hive note --kind decision "Dates are in UTC"');
  const [geminiRead, codexEdited, geminiDone] = [createDeferred(), createDeferred(), createDeferred()];
  const requests = await Promise.all([
    runClient('gemini', fixture, async function* () {
      yield ['read_file', { file_path: 'a.txt' }];
      assert.match(
        yield ['mcp_hive_hive_claim', { paths: ['c.txt'], intent: 'Gemini tidies' }],
        /Claimed c\.txt/,
      );
      yield ['write_file', { file_path: 'c.txt', content: 'tidy\n' }];
      assert.match(
        yield ['run_shell_command', { command: 'hive context' }],
        /You are gemini-1.*Claimed: c\.txt/,
      );
      geminiRead.resolve();
      await codexEdited.promise;
      assert.match(
        yield ['write_file', { file_path: 'b.txt', content: 'x' }],
        /blocked.*codex-1.*Codex renames/,
      );
      assert.match(yield ['write_file', STALE_COPY], /blocked.*codex-1.*[Rr]ead/);
      yield ['read_file', { file_path: 'a.txt' }];
      yield ['write_file', { ...STALE_COPY, content: STALE_COPY.content.replace('one', 'CODEX') }];
      geminiDone.resolve();
    }),
    runClient('codex', fixture, async function* () {
      await geminiRead.promise;
      const twoFilePatch = buildPatchCall(
        buildFileUpdate('a.txt', 'two', 'HALF'),
        buildFileUpdate('c.txt', 'tidy', 'x'),
      );
      assert.match(yield twoFilePatch, /blocked by PreToolUse hook.*gemini-1.*Gemini tidies/);
      assert.match(
        yield buildShellCall('hive claim b.txt --intent "Codex renames"; hive why c.txt'),
        /Gemini tidies/,
      );
      assert.match(yield buildShellCall('cat .hive/agent-context.md'), /You are codex-1.*Claimed: b\.txt/);
      assert.match(yield ['hive_context', {}], /You are codex-1/);
      yield buildPatchCall(
        buildFileUpdate('a.txt', 'one', 'CODEX'),
        buildFileUpdate('b.txt', 'one', 'CODEX'),
      );
      yield ['hive_commit', {}];
      codexEdited.resolve();
      await geminiDone.promise;
    }),
  ]);
  for (const request of requests) assert.match(request, /## Decisions.*Dates are in UTC/);
  assert.equal(fixture.readFile('a.txt'), 'CODEX\ntwo\nthree\nfour\nGEMINI\n');
  assert.deepEqual(JSON.parse(runShell(fixture.mount, 'hive status --json')).claims, []);
  runShell(scratchDirectory, `hive unmount ${fixture.mount}`);
  assert.equal(
    runShell(fixture.repo, 'git diff --name-only $(git rev-list --max-parents=0 HEAD) HEAD'),
    'a.txt\nb.txt\nc.txt\n',
  );
}

async function testWithoutSetup() {
  const fixture = mountRepo('bare', 'true');
  const [geminiRead, codexEdited] = [createDeferred(), createDeferred()];
  await Promise.all([
    runClient('gemini', fixture, async function* () {
      yield ['read_file', { file_path: 'a.txt' }];
      geminiRead.resolve();
      await codexEdited.promise;
      yield ['write_file', STALE_COPY];
    }),
    runClient('codex', fixture, async function* () {
      await geminiRead.promise;
      yield buildPatchCall(buildFileUpdate('a.txt', 'one', 'CODEX'));
      yield buildShellCall('hive commit');
      codexEdited.resolve();
    }),
  ]);
  assert.match(fixture.readFile('a.txt'), /^CODEX\n/);
  runShell(scratchDirectory, `hive unmount ${fixture.mount}`);
}

/** Each terminal claims one file, and can then patch that file but not the other terminal's. */
async function runTwoTerminals(fixture, buildCommand) {
  const claimed = { 'a.txt': createDeferred(), 'b.txt': createDeferred() };
  const refused = { 'a.txt': createDeferred(), 'b.txt': createDeferred() };
  const script = (ownFile, otherFile) =>
    async function* () {
      yield buildShellCall(`hive claim ${ownFile}`);
      claimed[ownFile].resolve();
      await claimed[otherFile].promise;
      assert.match(yield ['hive_context', {}], new RegExp(`Claimed: ${ownFile}.*${otherFile}: claimed by`));
      assert.match(yield buildPatchCall(buildFileUpdate(ownFile, 'one', 'MINE')), /Success/);
      assert.doesNotMatch(yield buildPatchCall(buildFileUpdate(otherFile, 'five', 'THEIRS')), /Success/);
      refused[ownFile].resolve();
      await refused[otherFile].promise;
    };
  const result = await runCodexTerminals(fixture, buildCommand, {
    'first-task': script('a.txt', 'b.txt'),
    'second-task': script('b.txt', 'a.txt'),
  });
  for (const file of ['a.txt', 'b.txt'])
    assert.equal(fixture.readFile(file), 'MINE\ntwo\nthree\nfour\nfive\n');
  return result;
}

async function testTerminalsUnderHiveRun() {
  await runTwoTerminals(mountRepo('run', 'true'), (prompt) => `hive run -- codex ${prompt}`);
}

async function testTerminalsWithHooks() {
  const { usedServer } = await runTwoTerminals(
    mountRepo('server', 'hive setup codex'),
    (prompt) => `codex ${prompt}`,
  );
  assert.ok(usedServer, 'The terminals did not share a server, so the scenario did not test it.');
}

async function testTerminalsWithoutSetup() {
  const fixture = mountRepo('merged', 'true');
  const script = async function* () {
    yield buildShellCall('hive context');
  };
  await runCodexTerminals(fixture, (prompt) => `codex ${prompt}`, {
    'first-task': script,
    'second-task': script,
  });
  assert.match(
    runShell(fixture.mount, 'hive doctor || true'),
    /codex-\d+ is a server that Codex terminals share/,
  );
}

const SCENARIOS = [
  testWithHooks,
  testWithoutSetup,
  testTerminalsUnderHiveRun,
  testTerminalsWithHooks,
  testTerminalsWithoutSetup,
];
for (const scenario of SCENARIOS.filter(({ name }) => name.includes(nameFilter))) {
  await scenario();
  console.log(`ok ${scenario.name}`);
}
process.exit();
