import { execFile } from 'node:child_process';
import { mkdtempSync, realpathSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { UserError } from '../core/errors.ts';
import { getProgramPath } from '../core/programs.ts';
import { detachMount } from '../fs/mount-table.ts';
import { GitRunner } from '../git/run-git.ts';
import { ScriptedAgent } from './agent.ts';
import { SAMPLE_FILES } from './sample-repo.ts';

/** Longer than the default, so that locks stay visible in the TUI. */
const QUIET_MS = 2500;
const COMMAND_TIMEOUT_MS = 60_000;
const GIT_CONFIG = '[user]\nname = Hive demo\nemail = demo@hive.invalid\n[init]\ndefaultBranch = main\n';

export interface Participants {
  readonly ada: ScriptedAgent;
  readonly ben: ScriptedAgent;
  /** Runs on the second mount. */
  readonly cleo: ScriptedAgent;
  /** The backing repository of the first mount. */
  readonly repo: string;
}

/** A temporary directory with an isolated HOME, two repositories and two joined mounts. */
export class DemoEnvironment {
  readonly #root = realpathSync(mkdtempSync(join(tmpdir(), 'hive-demo-')));
  readonly #mounts: string[] = [];

  constructor(private readonly signal: AbortSignal) {
    // Isolate the demo from the user's Git identity, signing, hooks, settings and mount registry.
    for (const name of Object.keys(process.env)) if (/^(GIT|XDG|HIVE)_/.test(name)) delete process.env[name];
    Object.assign(process.env, { HOME: join(this.#root, 'home'), GIT_CONFIG_NOSYSTEM: '1' });
  }

  async setUp(onProgress: (text: string) => void): Promise<Participants> {
    onProgress('Creating a temporary repo');
    const [repo, clone] = [join(this.#root, 'shop'), join(this.#root, 'clone/shop')];
    await writeFileWithParents(join(this.#root, 'home/.gitconfig'), GIT_CONFIG);
    for (const [path, text] of Object.entries(SAMPLE_FILES))
      await writeFileWithParents(join(repo, path), text);
    const git = new GitRunner(repo);
    await git.run(['init']);
    await git.run(['add', '.']);
    await git.run(['commit', '-m', 'Open the shop']);
    await git.run(['clone', '.', clone]);
    await new GitRunner(clone).run(['remote', 'remove', 'origin']);

    onProgress('Mounting it twice');
    const laptop = await this.#mount(repo, 'laptop');
    const desktop = await this.#mount(clone, 'desktop');

    onProgress('Joining the mounts');
    await runHive('host', '-C', laptop, '--listen', '127.0.0.1:0');
    await runHive('join', '-C', desktop, await runHive('invite', '-C', laptop));
    const createAgent = (name: string, mount: string): ScriptedAgent =>
      new ScriptedAgent(name, mount, this.signal);
    return {
      ada: createAgent('ada', laptop),
      ben: createAgent('ben', laptop),
      cleo: createAgent('cleo', desktop),
      repo,
    };
  }

  async tearDown(): Promise<void> {
    for (const mount of this.#mounts.toReversed()) {
      await runHive('unmount', '--force', mount).catch(() => detachMount(mount));
    }
    await rm(this.#root, { recursive: true, force: true, maxRetries: 5 });
  }

  async #mount(repo: string, name: string): Promise<string> {
    this.signal.throwIfAborted();
    const mount = join(this.#root, name);
    await new GitRunner(repo).run(['config', 'hive.userDisplayName', name]);
    this.#mounts.push(mount);
    await runHive('mount', repo, mount, '--quiet-ms', String(QUIET_MS));
    return mount;
  }
}

async function writeFileWithParents(file: string, text: string): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, text);
}

async function runHive(...args: string[]): Promise<string> {
  try {
    const { stdout } = await promisify(execFile)(process.execPath, [getProgramPath('hive'), ...args], {
      timeout: COMMAND_TIMEOUT_MS,
    });
    return stdout.trim();
  } catch (error) {
    const { stderr } = error as { stderr?: string };
    throw new UserError(stderr?.trim() || `"hive ${args[0]}" did not finish.`);
  }
}
