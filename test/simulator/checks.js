import { pathsOverlap } from '../../src/core/path.ts';
import { parseVersion } from '../../src/core/version.ts';
import { getSyncStatus } from '../../src/sync/status/sync-status.ts';
import { diffTrees } from './commit-graph.js';
import { BRANCH_ONLY, isPrivatePath, getCommitText } from './privacy.js';
import { MAIN_BRANCH } from './repo.js';
import { getLines, decodeText } from './text.js';
import { findTokens } from './token-tracker.js';

function listStoredValues({ store }, prefix) {
  return [...store.entries].flatMap(([key, value]) => (key.startsWith(prefix) ? [value] : []));
}

function readVersionTexts(machine, versions) {
  const blobs = versions.flatMap((version) => (version && parseVersion(version)?.blob) || []);
  return blobs.flatMap((blob) => listStoredValues(machine, `blob-piece/${blob}/`).map(decodeText));
}

function listEvents(machine, kinds) {
  return listStoredValues(machine, 'ledger-event/').flatMap(({ event }) =>
    kinds.includes(event.kind) ? [event] : [],
  );
}

function collectTokens(machines, readTexts) {
  return new Set(findTokens(machines.flatMap(readTexts).join()));
}

const readWorktreeTexts = ({ disk, repo }) => [
  ...[...disk.files].flatMap(([path, { content }]) =>
    isPrivatePath(path) ? [] : [decodeText(content.bytes)],
  ),
  ...repo.stashes.flatMap(({ base, tree }) =>
    diffTrees(base, tree).flatMap((path) => getLines(tree.get(path)?.content)),
  ),
];
const readConflictTexts = (machine) =>
  readVersionTexts(
    machine,
    listStoredValues(machine, 'conflict/').map(({ version }) => version),
  );
const readReportedTexts = (machine) =>
  readVersionTexts(
    machine,
    listEvents(machine, ['overwrite', 'rewrite']).flatMap(({ changes }) =>
      changes.map(({ before }) => before),
    ),
  );

function readHistoryTexts(commits, machine) {
  const { head, retainedCommits, branches } = machine.repo;
  const reachable = new Set(
    [head, ...retainedCommits, ...branches.values()].flatMap((id) => [...commits.get(id).reachableIds]),
  );
  return [...reachable].map((id) => getCommitText(commits.get(id)));
}

function readRecoverableTexts(commits, machine) {
  return [...listStoredValues(machine, 'blob-piece/').map(decodeText), ...readHistoryTexts(commits, machine)];
}

/** After a crash, the repo must be valid and every finished save must be recoverable. */
export function checkAfterCrash({ scheduler, commits, tokens, machines }, machine) {
  const { name, repo } = machine;
  if (!repo.hasCommit(repo.head)) scheduler.fail('plain Git', `${name} lacks part of its history`);
  const paths = [...repo.getTree(repo.head).keys()];
  if (paths.some((a) => paths.some((b) => a !== b && pathsOverlap(a, b))))
    scheduler.fail('plain Git', `${name} has a broken tree`);
  const found = collectTokens(machines, (it) => [
    ...readWorktreeTexts(it),
    ...[...it.openFiles.values()].flat(),
    ...readRecoverableTexts(commits, it),
  ]);
  for (const [token, author] of tokens.authors) {
    const isRemoved = tokens.intentionallyRemoved.has(token) || tokens.overwritten.has(token);
    if (author.endsWith(`@${name}`) && !isRemoved && !found.has(token))
      scheduler.fail('plain Git', `the crash of ${name} lost ${token}`);
  }
}

/** Returns why the machines have not converged, or undefined if they have. */
export function findConvergenceFailure({ machines }) {
  for (const { name, services, repo, mount } of machines) {
    const { state, detail } = getSyncStatus(services);
    const dirty = repo.listDirtyPaths().filter((path) => !isPrivatePath(path));
    const lock = mount.guard.context.lockTable.findLockBlocker('', () => true);
    if (repo.branch !== MAIN_BRANCH) return `${name} is not on ${MAIN_BRANCH}`;
    if (state !== 'synced') return `${name} is ${state} (${detail})`;
    if (repo.head !== machines[0].repo.head) return `${name} has another head`;
    if (dirty.length > 0) return `${name} has not committed ${dirty}`;
    if (services.host.overlay.size > 0) return `the overlay holds ${[...services.host.overlay.keys()]}`;
    if (lock) return `${name} sees a lock on ${lock.path}`;
    if (services.problems.size > 0) return `${name} has a problem: ${[...services.problems.values()]}`;
  }
  return undefined;
}

export function checkBranchIsolation({ scheduler, commits, machines }) {
  for (const id of commits.get(machines[0].repo.head).reachableIds)
    if (getCommitText(commits.get(id)).includes(BRANCH_ONLY))
      scheduler.fail('branch isolation', `commit ${id} on ${MAIN_BRANCH} has a side branch's edit`);
}

/** An undo may remove only the lines that the undone events added, and restore only those that they removed. */
export function recordUndoneEdits({ machines, tokens }) {
  const undoneIds = machines
    .flatMap((machine) => listEvents(machine, ['undo']))
    .flatMap(({ undoes }) => undoes ?? []);
  if (undoneIds.length === 0) return;
  const readVersionLines = (version) =>
    machines.flatMap((machine) => readVersionTexts(machine, [version])).flatMap((text) => text.split('\n'));
  for (const { event } of machines.flatMap((machine) => listStoredValues(machine, 'ledger-event/'))) {
    for (const change of undoneIds.includes(event.id) ? (event.changes ?? []) : []) {
      const [before, after] = [readVersionLines(change.before), readVersionLines(change.after)];
      tokens.recordIntentionalRemoval(after.filter((line) => !before.includes(line)));
      tokens.recordRestored(after, before);
    }
  }
}

/** Every saved token must be present or reported, and every shared token must be recoverable. */
export function checkNoLostUpdates({ scheduler, tokens, machines, commits }) {
  const accounted = collectTokens(machines, (it) => [
    ...readWorktreeTexts(it),
    ...readConflictTexts(it),
    ...readReportedTexts(it),
    ...(tokens.wasHistoryChosen ? readHistoryTexts(commits, it) : []),
  ]);
  const recoverable = collectTokens(machines, (it) => readRecoverableTexts(commits, it));
  for (const [token, author] of tokens.authors) {
    if (!accounted.has(token) && !tokens.intentionallyRemoved.has(token) && !tokens.overwritten.has(token))
      scheduler.fail('lost update', `${token} by ${author} was removed without a report`);
    if (tokens.shared.has(token) && !recoverable.has(token))
      scheduler.fail('destroyed', `${token} is not recoverable`);
  }
}

/** A merge must not restore a deleted line. Moving or recreating its file may. */
export function checkDeletedLinesStayDeleted({ scheduler, tokens, machines }) {
  const hasConflict = (path) =>
    machines.some((it) => listStoredValues(it, 'conflict/').some((conflict) => conflict.path === path));
  for (const { path, line } of tokens.wasHistoryChosen ? [] : tokens.dropped) {
    if (tokens.savedBeforeHostErase.has(line) || tokens.restored.has(line)) continue;
    if (getLines(machines[0].disk.capture(path).content).includes(line) && !hasConflict(path))
      scheduler.fail('lost update', `${line} was removed from ${path}, and is back`);
  }
}

/** In a serialized run, no stale save removes a token and every overwrite is reported. */
export function checkOverwritesReported({ scheduler, machines, tokens }) {
  for (const token of tokens.staleOverwritten) scheduler.fail('lost update', `a stale save removed ${token}`);
  const reported = collectTokens(machines, (it) => [...readWorktreeTexts(it), ...readReportedTexts(it)]);
  for (const token of tokens.overwritten)
    if (tokens.authors.has(token) && !reported.has(token))
      scheduler.fail('lost update', `the overwrite of ${token} was not reported`);
}

/** Without faults, locks serialize all edits: no merge, no stale save at the host, and no conflict between machines. */
export function checkNoForks({ scheduler, machines, commits, forks }) {
  for (const description of forks) scheduler.fail('fork', description);
  const { reachableIds } = commits.get(machines[0].repo.head);
  if ([...reachableIds].some((id) => commits.get(id).parents.length > 1))
    scheduler.fail('fork', 'history has a merge commit');
  for (const machine of machines) {
    const descriptions = [
      ...listStoredValues(machine, 'conflict/').map(({ path, reason }) => `${path}: ${reason}`),
      ...listEvents(machine, ['conflict']).map(({ text }) => text),
    ];
    // The guard's refusal of a stale save is stored as a conflict too, and is no fork.
    const conflict = descriptions.find((text) => !text.includes('would have overwritten'));
    if (conflict) scheduler.fail('fork', `${machine.name} has a conflict: ${conflict}`);
  }
}
