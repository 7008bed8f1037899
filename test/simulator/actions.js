import { claimPaths } from '../../src/sync/commands/claim.ts';
import { commitNow } from '../../src/sync/commands/commit.ts';
import { undoChange } from '../../src/sync/commands/undo.ts';
import { GIT_ACTIONS } from './git-actions.js';
import { PRIVATE, SECRET } from './privacy.js';
import { describeContent, getLines, createLinesSnapshot } from './text.js';

const NEW_PATHS = ['new', 'other', 'directory/new'];
const CLAIM_TTL_MS = 3000;

function insertToken({ simulation, random }, lines) {
  return lines.toSpliced(random.drawInteger(lines.length + 1), 0, simulation.tokens.next());
}

/** Actions that every run includes. */
export const BASE_ACTIONS = {
  edit: (shell) => shell.edit(shell.pickFile(), (lines) => insertToken(shell, lines)),
  editByRename: (shell) => shell.edit(shell.pickFile(), (lines) => insertToken(shell, lines), true),
};

/** Actions that a run includes only if its plan selects them. */
export const OPTIONAL_ACTIONS = {
  async dropLine(shell) {
    const path = shell.pickFile();
    let dropped;
    await shell.edit(path, (lines) => {
      dropped = shell.random.pick(lines);
      return lines.filter((line) => line !== dropped);
    });
    // A revert to the committed text creates no commit, so a peer's commit of the line may restore it.
    if (shell.machine.repo.listDirtyPaths([path]).length > 0)
      shell.simulation.tokens.dropped.push({ path, line: dropped });
  },

  blindWrite: (shell) => shell.write(shell.pickFile(), insertToken(shell, [])),
  create: (shell) => shell.write(shell.random.pick(NEW_PATHS), insertToken(shell, [])),
  remove: (shell) => shell.remove(shell.pickFile()),
  chmod: (shell) => shell.toggleExecutable(shell.pickFile()),
  rename: (shell) => shell.rename(shell.pickFile(), shell.random.pick([...NEW_PATHS, 'a'])),
  renameDirectory: (shell) =>
    shell.random.drawBoolean(0.7)
      ? shell.renameDirectory('directory', 'moved')
      : shell.renameDirectory('moved', 'directory'),

  async fileToDirectory(shell) {
    const [from, to] = shell.disk.files.has('b') ? ['b', 'b/inner'] : ['b/inner', 'b'];
    await shell.remove(from);
    await shell.write(to, insertToken(shell, []));
  },

  async claim(shell) {
    const { services, actor, random, simulation } = shell;
    const file = shell.pickFile();
    const path = random.drawBoolean(0.3) ? file.split('/')[0] : file;
    const request = {
      actor,
      paths: [path],
      intent: 'a task',
      ttlMs: CLAIM_TTL_MS,
      wait: random.drawBoolean(0.5),
    };
    const connection = shell.machine.activeConnection;
    simulation.trace(`${shell.name}: claims ${path}`);
    simulation.lockChecker.recordClaim(shell, path, connection, await claimPaths(services, request));
    await shell.edit(file, (lines) => insertToken(shell, lines));
    if (random.drawBoolean(0.3)) return;
    simulation.lockChecker.recordRelease(shell);
    await services.claims.release(actor, null, false);
  },

  async externalEdit(shell) {
    const { disk, machine, simulation, mount } = shell;
    const path = shell.pickFile();
    if (machine.openFiles.has(path) || !disk.files.has(path)) return;
    const lines = insertToken(shell, getLines(disk.capture(path).content));
    disk.put(path, createLinesSnapshot(lines, disk.capture(path).content.mode).content);
    simulation.trace(
      `${machine.name}: outside edit of ${path} ${describeContent(disk.capture(path).content)}`,
    );
    simulation.tokens.recordSave(`outside@${machine.name}`, path, lines);
    mount.notifyExternalChange(path);
  },

  privateFile: (shell) => shell.write(shell.random.pick(['.env', `ignored-${shell.actor}`]), [PRIVATE]),
  pasteSecret: (shell) => shell.edit(shell.pickFile(), (lines) => [...insertToken(shell, lines), SECRET]),
  hiveCommit: ({ services, actor }) => commitNow(services, actor, []),

  async undo({ services, actor, name, simulation }) {
    simulation.trace(`${name}: hive undo`);
    await undoChange(services, actor, {});
  },

  ...GIT_ACTIONS,
};
