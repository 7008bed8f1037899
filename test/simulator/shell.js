import { pathsOverlap } from '../../src/core/path.ts';
import { WAIT } from '../../src/fs/gate.ts';
import { isIgnored } from './disk.js';
import { HALF_WRITTEN, isPrivatePath } from './privacy.js';
import { describeContent, getLines, createLinesSnapshot } from './text.js';

/** A failed system call. It aborts the action. */
export class SyscallError extends Error {}

const isAllowed = (answer) => answer !== WAIT && typeof answer !== 'string';

/** One actor's program, working through the mount. */
export class Shell {
  /** The lines that this process has read. */
  #readLines = new Set();

  constructor(simulation, machine, actor) {
    const { mount, disk, process, services } = machine;
    Object.assign(this, {
      simulation,
      machine,
      actor,
      mount,
      disk,
      process,
      services,
      random: simulation.random,
    });
    this.name = `${actor}@${machine.name}`;
    this.tid = mount.spawn(actor);
  }

  sleepRandom(maxMs) {
    return this.process.runAfter(this.random.pickLogUniform(0.1, maxMs));
  }

  pickFile() {
    return this.random.pick([...this.disk.files.keys()].filter((path) => !isPrivatePath(path))) ?? 'a';
  }

  /** A read-modify-write of `path`, with a random delay between the read and the write. */
  async edit(path, transformLines, usesRename = false) {
    const lines = transformLines(await this.read(path));
    this.isReadModifyWrite = true;
    await this.sleepRandom(2000);
    if (!usesRename) return this.write(path, lines);
    const temporaryPath = `${this.actor}.tmp`;
    await this.write(temporaryPath, lines);
    await this.rename(temporaryPath, path);
  }

  async read(path) {
    const lines = await this.#call(`read ${path}`, (caller) => {
      if (!this.disk.files.has(path)) return 'ENOENT';
      const answer = this.mount.guard.authorizeRead(caller, path);
      return isAllowed(answer) ? getLines(this.disk.capture(path).content) : answer;
    });
    for (const line of lines) this.#readLines.add(line);
    return lines.filter((line) => line !== HALF_WRITTEN);
  }

  /** In place: the file is half-written until it is closed. */
  async write(path, lines) {
    const { simulation, disk, machine } = this;
    const put = (text) => disk.put(path, createLinesSnapshot(text, disk.capture(path).content?.mode).content);
    const permit = await this.#call(`open ${path}`, (caller) => {
      if (!disk.canCreateFile(path)) return 'ENOTDIR';
      const change = disk.files.has(path)
        ? { kind: 'open', append: false, aliases: [] }
        : { kind: 'create', type: 'file' };
      return this.#authorizeChange(caller, { ...change, path }, (permit) => {
        const old = getLines(disk.capture(path).content);
        this.#recordReplacement(path, lines);
        put([HALF_WRITTEN]);
        machine.openFiles.set(path, old);
        return permit;
      });
    });
    await this.sleepRandom(this.random.drawBoolean(0.1) ? 2000 : 5);
    await this.#call(`close ${path} ${describeContent(createLinesSnapshot(lines).content)}`, () => {
      put(lines);
      machine.openFiles.delete(path);
      simulation.tokens.recordSave(this.name, path, lines);
      permit.finish(true);
    });
  }

  remove(path) {
    return this.#applyChange(
      { kind: 'remove', path, type: 'file' },
      () => this.disk.files.has(path),
      () => {
        this.#recordReplacement(path, []);
        this.disk.put(path, null);
      },
    );
  }

  toggleExecutable(path) {
    return this.#applyChange(
      { kind: 'attributes', path, aliases: [] },
      () => this.disk.files.has(path),
      () => {
        const { mode, bytes } = this.disk.capture(path).content;
        this.disk.put(path, { mode: mode === '100644' ? '100755' : '100644', bytes });
      },
    );
  }

  rename(from, path) {
    const { disk, simulation } = this;
    const isPossible = () => from !== path && disk.files.has(from) && disk.canCreateFile(path);
    return this.#applyChange(
      { kind: 'rename', from, path, type: 'file', exchange: false },
      isPossible,
      (permit) => {
        const { content } = disk.capture(from);
        const old = getLines(disk.capture(path).content);
        if (permit.writeTarget) permit.writeTarget();
        disk.put(from, null);
        if (!permit.writeTarget) disk.put(path, content);
        permit.finish(true);
        simulation.tokens.recordReplacement(
          this.name,
          old,
          getLines(disk.capture(path).content),
          this.#readLines,
          this.isReadModifyWrite,
        );
        simulation.tokens.recordSave(this.name, path, getLines(content));
        return null;
      },
    );
  }

  renameDirectory(from, path) {
    const { disk } = this;
    const isPossible = () =>
      disk.listFilesWithin(from).length > 0 &&
      !disk.files.has(from) &&
      disk.listFilesWithin(path).length === 0;
    return this.#applyChange(
      { kind: 'rename', from, path, type: 'directory', exchange: false },
      isPossible,
      () => {
        for (const file of disk.listFilesWithin(from)) {
          const [to, { content }] = [path + file.slice(from.length), disk.capture(file)];
          disk.put(to, content);
          disk.put(file, null);
          this.simulation.tokens.recordSave(this.name, to, getLines(content));
        }
      },
    );
  }

  /** Runs a Git command that changes no worktree file. `updateRepo` is called after a random delay. */
  git(title, updateRepo) {
    return this.#runGitProcess(title, 'mutating', updateRepo);
  }

  /**
   * Runs a Git command that copies `paths` from `tree` to the worktree in one step.
   * `planCheckout` returns `{ paths, tree, updateRepo }`, or undefined to abort the command.
   */
  runWholeTreeGit(title, effect, planCheckout) {
    return this.#runGitProcess(title, effect, (tid) =>
      this.#call(`${title} updates the worktree`, (caller) => this.#checkOut(caller, planCheckout()), tid),
    );
  }

  async #runGitProcess(title, effect, run) {
    const process = { pid: this.tid, startTime: this.simulation.newId(), hasExited: false };
    const tid = this.mount.spawn(this.actor, { process, effect, title });
    try {
      await this.#call(title, (caller) => this.mount.guard.authorizeRead(caller, '.git/index'), tid);
      await this.sleepRandom(100);
      await run(tid);
      await this.sleepRandom(100);
    } finally {
      process.hasExited = true;
    }
  }

  #checkOut(caller, checkout) {
    if (!checkout) return 'ECANCELED';
    const { disk, mount, machine, simulation } = this;
    const { paths, tree, updateRepo } = checkout;
    const created = paths.filter((path) => tree.has(path));
    const hasObstacle = [...disk.files.keys()].some(
      (file) => !paths.includes(file) && created.some((path) => pathsOverlap(path, file)),
    );
    if (hasObstacle || paths.some((path) => machine.openFiles.has(path))) return 'ECANCELED';
    const answers = [
      ...paths.filter((path) => disk.files.has(path)).map((path) => ({ kind: 'remove', path })),
      ...created.map((path) => ({ kind: 'create', path })),
    ].map((change) => mount.guard.authorizeChange(caller, { ...change, type: 'file' }));
    const denial = answers.find((answer) => !isAllowed(answer));
    if (!denial) {
      updateRepo();
      for (const path of paths) {
        simulation.tokens.recordRestored(
          getLines(disk.capture(path).content),
          getLines(tree.get(path)?.content),
        );
        disk.put(path, null);
      }
      for (const path of created) disk.put(path, tree.get(path).content);
    }
    for (const permit of answers.filter(isAllowed)) permit.finish(!denial);
    return denial;
  }

  #recordReplacement(path, lines) {
    if (isIgnored(path)) return;
    this.simulation.tokens.recordReplacement(
      this.name,
      getLines(this.disk.capture(path).content),
      lines,
      this.#readLines,
      this.isReadModifyWrite,
    );
  }

  /** `apply` returns null if it has finished the permit itself. */
  #applyChange(change, isPossible, apply) {
    return this.#call(`${change.kind} ${change.from ?? ''} ${change.path}`, (caller) =>
      isPossible()
        ? this.#authorizeChange(
            caller,
            change,
            (permit) => void (apply(permit) !== null && permit.finish(true)),
          )
        : 'ENOENT',
    );
  }

  #authorizeChange(caller, change, apply) {
    const answer = this.mount.guard.authorizeChange(caller, change);
    if (!isAllowed(answer)) return answer;
    const within = change.type === 'directory' ? this.disk.listFilesWithin(change.from) : [];
    const moved = within.map((file) => change.path + file.slice(change.from.length));
    for (const path of [change.from, change.path, ...moved])
      if (path) this.simulation.lockChecker.check(this, path);
    return apply(answer);
  }

  async #call(title, attempt, tid = this.tid) {
    const result = await this.mount.call(tid, attempt);
    this.simulation.trace(
      `${this.name}: ${title}${typeof result === 'string' ? ` fails with ${result}` : ''}`,
    );
    if (typeof result === 'string') throw new SyscallError(result);
    return result;
  }
}
