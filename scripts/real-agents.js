// Runs the real Gemini CLI and Codex in one mount, against a scripted model:
// node scripts/real-agents.js [DIRECTORY [SCENARIO]]
// DIRECTORY caches the clients (500 MB). They run on a loopback-only network, with no account.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const VERSIONS = { '@google/gemini-cli': '0.72.0', '@openai/codex': '0.177.4' };

const PROJECT_ROOT = resolve(import.meta.dirname, '..');
const clientsDirectory = resolve(process.argv[2] ?? join(tmpdir(), 'hive-real-agents'));
const buildDirectory = join(PROJECT_ROOT, '.build/real-agents');

const isInstalled = ([name, version]) => {
  const manifest = join(clientsDirectory, 'node_modules', name, 'package.json');
  return existsSync(manifest) && JSON.parse(readFileSync(manifest, 'utf8')).version === version;
};
if (!Object.entries(VERSIONS).every(isInstalled)) {
  mkdirSync(clientsDirectory, { recursive: true });
  const packageSpecs = Object.entries(VERSIONS).map((pair) => pair.join('@'));
  execFileSync(
    'npm',
    ['install', '--prefix', clientsDirectory, '--ignore-scripts', '--save-exact', ...packageSpecs],
    {
      stdio: 'inherit',
    },
  );
}
execFileSync(process.execPath, [join(PROJECT_ROOT, 'scripts/build.js'), buildDirectory], {
  stdio: 'inherit',
});

// The PID namespace terminates leftover client processes, and the mount namespace removes the mount.
const scratchDirectory = mkdtempSync(join(tmpdir(), 'hive-agents-'));
const namespaces = ['--net', '--mount', '--pid', '--fork', '--mount-proc', '--kill-child'];
const { status } = spawnSync(
  'unshare',
  [
    ...(process.getuid() === 0 ? [] : ['--map-root-user']),
    ...namespaces,
    ...['sh', '-c', 'ip link set lo up && "$@"; exit', 'sh'],
    ...[
      process.execPath,
      join(PROJECT_ROOT, 'scripts/real-agents/scenarios.js'),
      scratchDirectory,
      clientsDirectory,
      buildDirectory,
      process.argv[3] ?? '',
    ],
  ],
  {
    stdio: 'inherit',
    env: { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' },
    timeout: 600_000,
    killSignal: 'SIGKILL',
  },
);
console.log(`The model requests and hook payloads are in ${scratchDirectory}.`);
process.exitCode = status ?? 1;
