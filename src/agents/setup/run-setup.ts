import { findEnclosingRepo } from '../../control/enclosing-repo.ts';
import { findMount, locatePath, resolveRealPath } from '../../control/locate.ts';
import { isOnPath } from '../../control/on-path.ts';
import { UsageError } from '../../core/errors.ts';
import { Config } from '../../git/config.ts';
import { GitRunner } from '../../git/run-git.ts';
import { parseSettings } from '../../git/settings.ts';
import { CLIENTS, COMMON_EDITS, type Client } from './clients.ts';
import { applyChange, detectClients, planChanges, type FileChange } from './plan.ts';

export interface SetupOptions {
  readonly dryRun?: boolean;
  readonly remove?: boolean;
}

/** Yields progress messages for the user. */
export async function* runSetup(
  root: string,
  names: readonly string[],
  { dryRun, remove }: SetupOptions,
): AsyncGenerator<string> {
  const namedClients = names.map(getClientByName);
  const clients =
    namedClients.length > 0 ? namedClients : remove ? Object.values(CLIENTS) : await selectClients(root);
  // Other agents may still need AGENTS.md.
  const common = remove && namedClients.length > 0 ? [] : COMMON_EDITS;
  const changes = planChanges(
    root,
    [...common, ...clients.flatMap(({ edits }) => edits)],
    remove ? 'remove' : 'add',
  );

  if (!remove) {
    yield clients.length > 0
      ? `Agents: ${clients.map(({ title }) => title).join(', ')}`
      : `Found no agent. To set one up anyway, name it: ${Object.keys(CLIENTS).join(', ')}.`;
  }
  for (const change of changes) {
    if (!dryRun) applyChange(root, change);
    yield `${getChangeVerbs(change)[dryRun ? 0 : 1]} ${change.file} (${change.labels.join(', ')})`;
  }
  if (changes.length === 0) yield remove ? 'Nothing to remove.' : 'Already set up. Nothing to change.';
  if (remove || dryRun || changes.length === 0) return;
  for (const { title, manualStep } of clients) if (manualStep) yield `In ${title}, ${manualStep}.`;
  if (!isOnPath('hive'))
    yield 'Agents will not find "hive" until it is on your PATH. "scripts/setup" in Hive\'s own directory puts it there.';
}

/** Prefers the mount, so that the changes are saves by the caller. Falls back to an unmounted repo. */
export function findSetupRoot(directory: string, isExplicit: boolean): string {
  const start = resolveRealPath(directory);
  const location = locatePath(start);
  if (location?.alive) return location.mount;
  return findEnclosingRepo(start) ?? findMount(isExplicit ? directory : undefined);
}

async function selectClients(root: string): Promise<Client[]> {
  const preferred = parseSettings(await Config.read(new GitRunner(root))).defaultAgentProvider?.toLowerCase();
  const inUse = detectClients(root);
  return Object.entries(CLIENTS).flatMap(([name, client]) =>
    name === preferred || inUse.includes(client) ? client : [],
  );
}

function getClientByName(inputName: string): Client {
  const name = inputName.trim().toLowerCase();
  if (Object.hasOwn(CLIENTS, name)) return CLIENTS[name]!;
  throw new UsageError(
    `"${inputName}" is not an agent that Hive knows. Choose from ${Object.keys(CLIENTS).join(', ')}.`,
  );
}

function getChangeVerbs({ before, after }: FileChange): readonly [planned: string, done: string] {
  if (before === undefined) return ['Would create', 'Created'];
  return after === '' ? ['Would delete', 'Deleted'] : ['Would change', 'Changed'];
}
