import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdirSync, mkdtempSync, openSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { startScriptedModel, createDeferred } from './model.js';

const PROMPT = 'follow-the-script';
const GEMINI_SETTINGS = JSON.stringify({
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  advanced: { ignoreLocalEnv: true },
  security: { auth: { selectedType: 'gemini-api-key' } },
});

const buildCodexFiles = (url, mount) => ({
  '.codex/app-server-daemon/settings.json': JSON.stringify({
    remoteControlEnabled: false,
    updater: { autoUpdateEnabled: false },
  }),
  '.codex/config.toml': `approval_policy = "never"
sandbox_mode = "workspace-write"
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
cli_auth_credentials_store = "file"
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", trace_exporter = "none", metrics_exporter = "none" }
features = { plugins = false, apps = false, remote_plugin = false, in_app_updates = false, api_key_model_discovery = false }
sandbox_workspace_write.exclude_slash_tmp = true
mcp_servers.hive = { command = "hive", args = ["mcp"], default_tools_approval_mode = "approve" }
projects."${mount}".trust_level = "trusted"
[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`,
});

const CLIENTS = {
  gemini: (url) => ({
    files: { '.gemini/settings.json': GEMINI_SETTINGS },
    env: { GEMINI_API_KEY: 'dummy', GOOGLE_GEMINI_BASE_URL: url, GEMINI_CLI_TRUST_WORKSPACE: 'true' },
    args: ['-m', 'gemini-2.5-flash', '--approval-mode', 'yolo', '-o', 'stream-json', '-p', PROMPT],
  }),
  codex: (url, mount) => ({
    files: buildCodexFiles(url, mount),
    env: { MOCK_API_KEY: 'dummy' },
    args: ['exec', '--dangerously-bypass-hook-trust', '--json', PROMPT],
  }),
};

export function createHome(scratchDirectory, name, files) {
  const home = mkdtempSync(join(scratchDirectory, `${name}-`));
  for (const [file, text] of Object.entries({ 'tmp/.keep': '', ...files })) {
    mkdirSync(dirname(join(home, file)), { recursive: true });
    writeFileSync(join(home, file), text);
  }
  return { HOME: home, TMPDIR: join(home, 'tmp') };
}

/** Runs `client` through `script` with an isolated HOME, and returns the last request that the model received. */
export async function runClient(client, { scratchDirectory, mount, PATH }, script) {
  const logDirectory = mkdtempSync(join(scratchDirectory, `${client}-logs-`));
  const model = await startScriptedModel(client, { [PROMPT]: script }, join(logDirectory, 'requests.jsonl'));
  const { files, env, args } = CLIENTS[client](model.url, mount);
  const logFd = openSync(join(logDirectory, 'output.txt'), 'a');
  const child = spawn(client, args, {
    cwd: mount,
    env: { PATH, ...createHome(scratchDirectory, client, files), ...env },
    stdio: ['ignore', logFd, logFd],
  });
  const exited = once(child, 'exit').then(([code]) => {
    if (code !== 0) throw new Error(`${client} exited with ${code}. See ${logDirectory}.`);
  });
  const [[lastRequest]] = await Promise.all([model.finished, exited]);
  return lastRequest;
}

/**
 * Runs interactive Codex in one terminal per entry of `scripts`, with a shared HOME. `buildCommand` takes the
 * prompt.
 */
export async function runCodexTerminals({ scratchDirectory, mount, PATH }, buildCommand, scripts) {
  const logDirectory = mkdtempSync(join(scratchDirectory, 'terminal-logs-'));
  const started = Object.fromEntries(Object.keys(scripts).map((prompt) => [prompt, createDeferred()]));
  const instrumentedScripts = Object.entries(scripts).map(([prompt, script]) => [
    prompt,
    async function* () {
      started[prompt].resolve();
      yield* script();
    },
  ]);
  const model = await startScriptedModel(
    'codex',
    Object.fromEntries(instrumentedScripts),
    join(logDirectory, 'requests.jsonl'),
  );
  const { files, env: clientEnv } = CLIENTS.codex(model.url, mount);
  const env = { PATH, TERM: 'xterm', ...createHome(scratchDirectory, 'terminals', files), ...clientEnv };
  await approveHooks(mount, env);
  const terminals = [];
  for (const prompt of Object.keys(scripts)) {
    const terminal = spawn(
      'script',
      ['-qfc', `stty rows 40 cols 120; ${buildCommand(prompt)}`, '/dev/null'],
      {
        cwd: mount,
        env,
      },
    );
    terminal.stdout.on('data', (bytes) => {
      appendFileSync(join(logDirectory, `${prompt}.txt`), bytes);
      // Codex offers a newer model; option 2 declines. It ignores keys briefly after the menu opens.
      if (/existing/.test(bytes)) setTimeout(() => terminal.stdin.write('2'), 1000);
      if (bytes.includes('\x1b[6n')) terminal.stdin.write('\x1b[1;1R');
    });
    terminals.push(terminal);
    await started[prompt].promise;
  }
  await model.finished;
  const usedServer = spawnSync('pgrep', ['-f', `${env.HOME}.*--managed-daemon`]).status === 0;
  for (const terminal of terminals) terminal.kill('SIGKILL');
  return { usedServer };
}

/**
 * Records the approvals that a user would give in /hooks. The flag that skips approval also disables the
 * shared server.
 */
async function approveHooks(mount, env) {
  const server = spawn('codex', ['app-server'], { cwd: '/', env, stdio: ['pipe', 'pipe', 'ignore'] });
  const send = (message) => server.stdin.write(`${JSON.stringify(message)}\n`);
  send({ id: 1, method: 'initialize', params: { clientInfo: { name: 'hive-test', version: '1' } } });
  for await (const line of createInterface(server.stdout)) {
    const { id, result } = JSON.parse(line);
    if (id === 1) send({ id: 2, method: 'hooks/list', params: { cwds: [mount] } });
    if (id !== 2) continue;
    for (const { key, currentHash } of result.data[0].hooks) {
      appendFileSync(
        join(env.HOME, '.codex/config.toml'),
        `[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"\n`,
      );
    }
    server.stdin.end();
  }
}
