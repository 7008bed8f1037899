// An isolated environment for one test, with its own HOME and Git identity, and `hive` on its PATH.
// Its processes, mounts and files are removed when the test finishes, whether it passed or failed.
//
//   const testEnvironment = createTestEnvironment();                 // in a test or beforeEach
//   const repo = await testEnvironment.createRepo({ files: { 'a.txt': 'one\n' } });   // a path
//   const mount = await testEnvironment.mountRepo(repo, ['--no-commit']);   // { repo, dir, pid, ...runner }
//   await mount.sh('echo two > a.txt', { as: 'alice' });             // { code, signal, stdout, stderr }
//   await mount.hive(['claim', 'a.txt'], { as: 'bob' });
//   await waitUntil(async () => (await mount.getStatus()).claims.length > 0);
//
// `mount`, `testEnvironment` and `testEnvironment.inDirectory(dir)` are runners. A runner has
// run(program, args, options), start (the same, without waiting: see processes.js), sh(script, options),
// hive(args, options), git(...args), read(path) and getStatus(options).
// Options are `as` (HIVE_AGENT), `cwd`, `env` and `input`. Each command is a child process, so a hung mount
// cannot hang the test worker: never use synchronous fs calls on a mount.
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { inject, onTestFinished } from 'vitest';
import { cleanUpEnvironment } from './cleanup.js';
import { expectSuccess, groupExists, startProcess } from './processes.js';

export { expectSuccess, isRunning } from './processes.js';
export { waitUntil } from './wait-until.js';

const GIT_CONFIG = '[user]\nname = Test User\nemail = test@example.com\n[init]\ndefaultBranch = main\n';

/** Returns the path of the program `name` in this run's build. */
export function getBuiltProgramPath(name) {
  return getBuiltFilePath(`${name}.js`);
}

function getBuiltFilePath(name) {
  if (inject('buildFailure')) throw new Error(`The build failed:\n${inject('buildFailure')}`);
  return join(inject('buildDirectory'), name);
}

/** To share an environment between tests, pass `{ shared: true }` and call its `close()` in afterAll. */
export function createTestEnvironment({ shared = false } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'hive-test-')));
  const env = createEnvironmentVariables(root);
  const children = new Set();
  const close = () => cleanUpEnvironment(root, children);
  if (!shared) {
    onTestFinished(async ({ task }) => {
      if (task.result?.state === 'fail') printDaemonLogs(join(env.XDG_STATE_HOME, 'hive/logs'));
      await close();
    });
  }

  let pathCount = 0;
  const allocatePath = (name) => join(root, `${name}-${++pathCount}`);

  function inDirectory(dir) {
    function startInDirectory(program, args = [], { as, cwd = '.', env: extra, input } = {}) {
      const childEnv = { ...env, ...(as && { HIVE_AGENT: as }), ...extra };
      const child = startProcess(program, args, { cwd: resolve(dir, cwd), env: childEnv, input });
      children.add(child);
      // The id of an empty process group may be reused, so it must not be signalled.
      child.done.then(() => groupExists(child.pid) || children.delete(child));
      return child;
    }
    const run = (...args) => startInDirectory(...args).done;
    const hive = (args, options) => run(getBuiltFilePath('hive.cjs'), args, options);
    async function getStatus(options) {
      // At a mount's root, this file has the state of `hive status --json`, without Node's startup time.
      const { code, stdout } = await run('cat', ['.hive/session.json'], options);
      if (code !== 0) return JSON.parse((await expectSuccess(hive(['status', '--json'], options))).stdout);
      return JSON.parse(stdout);
    }
    return {
      start: startInDirectory,
      run,
      hive,
      sh: (script, options) => run('bash', ['-c', script], options),
      git: (...args) => run('git', args.flat()),
      read: async (file) => (await expectSuccess(run('cat', ['--', file]))).stdout,
      getStatus,
    };
  }

  async function createRepo({
    files = { 'README.md': 'Hello\n' },
    commit = true,
    dir = allocatePath('repo'),
  } = {}) {
    await expectSuccess(inDirectory(root).git('init', '-q', dir));
    await writeFiles(dir, files);
    if (commit)
      await expectSuccess(inDirectory(dir).sh('git add -A && git commit -q --allow-empty -m Start'));
    return dir;
  }

  async function cloneRepo(source, { dir = allocatePath('clone') } = {}) {
    await expectSuccess(inDirectory(root).git('clone', '-q', source, dir));
    return dir;
  }

  async function mountRepo(source, flags = [], { dir = allocatePath('mount'), ...options } = {}) {
    const { stdout } = await expectSuccess(inDirectory(root).hive(['mount', source, dir, ...flags], options));
    const { pid } = await inDirectory(dir).getStatus();
    return { repo: source, dir, pid, message: stdout, ...inDirectory(dir) };
  }

  return {
    root,
    home: env.HOME,
    env,
    allocatePath,
    inDirectory,
    createRepo,
    cloneRepo,
    mountRepo,
    close,
    ...inDirectory(root),
  };
}

export async function writeFiles(dir, files) {
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(dir, name)), { recursive: true });
    await writeFile(join(dir, name), content);
  }
}

function printDaemonLogs(directory) {
  for (const name of existsSync(directory) ? readdirSync(directory) : []) {
    const log = readFileSync(join(directory, name), 'utf8');
    if (log) console.error(`Daemon log ${name}:\n${log.slice(-4000)}`);
  }
}

function createEnvironmentVariables(root) {
  const [home, bin, temp, runtime] = ['home', 'bin', 'tmp', 'run'].map((name) => join(root, name));
  for (const directory of [home, bin, temp, runtime]) mkdirSync(directory, { mode: 0o700 });
  writeFileSync(join(home, '.gitconfig'), GIT_CONFIG);
  symlinkSync(join(inject('buildDirectory'), 'hive.cjs'), join(bin, 'hive'));
  return {
    PATH: `${bin}:${dirname(process.execPath)}:${process.env.PATH}`,
    HOME: home,
    TMPDIR: temp,
    LANG: 'C.UTF-8',
    XDG_CONFIG_HOME: join(home, '.config'),
    XDG_STATE_HOME: join(home, '.local/state'),
    XDG_RUNTIME_DIR: runtime,
    GIT_CONFIG_NOSYSTEM: '1',
  };
}
