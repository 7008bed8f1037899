import { execFile, execFileSync, spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startRelay } from './relay.js';

const PROJECT_ROOT = resolve(import.meta.dirname, '../..');
const COMMAND_TIMEOUT_MS = 90_000;
const MACHINE_NAMES = ['ann', 'ben', 'cat'];
export const FILES = Array.from({ length: 40 }, (_, index) => `notes/${index}.txt`);

/**
 * Three mounted clones with an isolated HOME. The first is the host; each member connects through its own
 * relay.
 */
export class Cluster {
  root = realpathSync(mkdtempSync(join(tmpdir(), 'hive-soak-')));
  machines = MACHINE_NAMES.map((name) => ({
    name,
    repo: join(this.root, name),
    dir: join(this.root, `${name}-mount`),
  }));
  #env = {
    PATH: `${this.root}/bin:${dirname(process.execPath)}:${process.env.PATH}`,
    HOME: this.root,
    LANG: 'C.UTF-8',
    GIT_CONFIG_NOSYSTEM: '1',
    NODE_OPTIONS: `--require ${JSON.stringify(join(import.meta.dirname, 'trace-heap.cjs'))}`,
  };
  logDirectory = join(this.root, '.local/state/hive/logs');
  #buildDirectory;

  async open() {
    mkdirSync(join(PROJECT_ROOT, '.build'), { recursive: true });
    this.#buildDirectory = mkdtempSync(join(PROJECT_ROOT, '.build/soak-'));
    execFileSync(process.execPath, [join(PROJECT_ROOT, 'scripts/build.js'), this.#buildDirectory]);
    mkdirSync(join(this.root, 'bin'));
    symlinkSync(join(this.#buildDirectory, 'hive.cjs'), join(this.root, 'bin/hive'));
    writeFileSync(join(this.root, '.gitconfig'), '[user]\nname = Soak\nemail = soak@example.com\n');
    const createFilesScript = FILES.map((file) => `seq -f 'section %g' 40 > ${file}`).join('; ');
    await this.runShellOrThrow(
      this.root,
      `git init -qb main start; cd start; echo '*.tmp.*' > .gitignore; mkdir notes; ${createFilesScript}; git add .; git commit -qm Start`,
    );
    for (const machine of this.machines) {
      await this.runShellOrThrow(
        this.root,
        `git clone -q -c hive.userDisplayName=${machine.name} start ${machine.name}`,
      );
      await this.mount(machine);
    }
    const [host, ...members] = this.machines;
    const [, port, invite] = /:(\d+)\..*(hive1_\S+)/s.exec(
      await this.runShellOrThrow(host.dir, 'hive host --listen 127.0.0.1:0'),
    );
    for (const member of members) {
      member.relay = await startRelay(Number(port));
      await this.runShellOrThrow(
        member.dir,
        `git config hive.serverUrl ${member.relay.address}; hive join ${invite}`,
      );
    }
  }

  /** The shell changes to `dir` itself, so that a hung mount cannot block this process. */
  runShell(dir, script, actor = 'soak') {
    const options = {
      env: { ...this.#env, HIVE_AGENT: actor },
      timeout: COMMAND_TIMEOUT_MS,
      maxBuffer: Infinity,
    };
    return new Promise((resolveResult) =>
      execFile('sh', ['-ec', `cd "$0"; ${script}`, dir], options, (error, stdout, stderr) =>
        resolveResult({ ok: !error, stdout, stderr }),
      ),
    );
  }

  async runShellOrThrow(dir, script) {
    const { ok, stdout, stderr } = await this.runShell(dir, script);
    if (!ok) throw new Error(`\`${script}\` failed in ${dir}: ${stderr}`);
    return stdout;
  }

  startActor(name, machine, editsOnly) {
    return spawn(process.execPath, [join(import.meta.dirname, 'actor.js'), machine.dir, ...FILES], {
      env: { ...this.#env, HIVE_AGENT: name, EDITS_ONLY: editsOnly ? '1' : '' },
      stdio: ['pipe', 'pipe', 'inherit'],
    });
  }

  async getStatus(machine) {
    return JSON.parse(await this.runShellOrThrow(machine.dir, 'hive status --json'));
  }

  async mount(machine) {
    await this.runShellOrThrow(this.root, `hive mount ${machine.name} ${machine.name}-mount`);
    machine.pid = (await this.getStatus(machine)).pid;
    machine.mountedAt = Date.now();
  }

  /** Does what the manual tells a user to do about the files that a kill left listed as interrupted. */
  async commitInterruptedFiles(machine) {
    while ((await this.getStatus(machine)).withheld.length > 0)
      if (!(await this.runShell(machine.dir, 'hive commit .')).ok) await sleep(500);
  }

  async kill(machine) {
    const { pid } = machine;
    machine.pid = undefined;
    process.kill(pid, 'SIGKILL');
    await sleep(500);
  }

  async close({ preserveFiles }) {
    for (const machine of this.machines) {
      machine.relay?.close();
      // The daemon may already have exited.
      if (machine.pid) await this.kill(machine).catch(() => {});
      await this.runShell(this.root, `fusermount3 -uz ${machine.name}-mount`);
    }
    for (const directory of [this.#buildDirectory, !preserveFiles && this.root])
      if (directory) rmSync(directory, { recursive: true, force: true });
  }
}
