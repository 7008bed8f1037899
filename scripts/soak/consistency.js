import { setTimeout as sleep } from 'node:timers/promises';

const CONVERGENCE_TIMEOUT_MS = 90_000;
/**
 * About 2% of saves are concurrent with another. A much higher ratio means that connected machines failed to
 * sync.
 */
const MAX_CONFLICT_RATIO = 0.08;

/** Waits for the machines to converge, and returns a message for each divergence, corrupt repo or lost save. */
export async function checkConsistency(cluster, tokens) {
  let failures = await findDivergences(cluster);
  for (const deadline = Date.now() + CONVERGENCE_TIMEOUT_MS; failures.length > 0 && Date.now() < deadline;) {
    await sleep(2000);
    failures = await findDivergences(cluster);
  }
  for (const { name, repo } of cluster.machines) {
    const { ok, stderr } = await cluster.runShell(repo, 'git fsck --no-dangling');
    if (!ok) failures.push(`${name} has a corrupt repo: ${stderr}`);
  }
  return [...failures, ...(await findLostSaves(cluster, tokens))];
}

async function findDivergences(cluster) {
  const divergences = [];
  const heads = new Set();
  for (const machine of cluster.machines) {
    const { head, sync, syncDetail, locks, problems } = await cluster.getStatus(machine);
    const gitStatus = await cluster.runShellOrThrow(machine.repo, 'git --no-optional-locks status -s');
    heads.add(head);
    const messages = [
      sync !== 'synced' && `is ${sync}: ${syncDetail}`,
      locks.length > 0 && `holds ${locks.length} locks`,
      gitStatus && `is not clean:\n${gitStatus}`,
      ...problems,
    ];
    divergences.push(...messages.filter(Boolean).map((message) => `${machine.name} ${message}`));
  }
  return heads.size > 1 ? [...divergences, `The heads differ: ${[...heads].join(' ')}`] : divergences;
}

/** Every token of a successful save must be in the tree, or in a conflict on some machine. */
async function findLostSaves(cluster, tokens) {
  const findTokens = async (dir, directory) =>
    (
      await cluster.runShell(
        dir,
        `grep -rho --exclude-dir=.git --exclude='*.tmp.*' 'token-[a-z0-9]*-[0-9]*-end' ${directory}`,
      )
    ).stdout.split('\n');
  const treeTokens = new Set(await findTokens(cluster.machines[0].repo, '.'));
  const conflictTokensByMachine = await Promise.all(
    cluster.machines.map(({ dir }) => findTokens(dir, '.hive/conflicts')),
  );
  const conflictTokens = new Set(conflictTokensByMachine.flat());
  const missingTokens = tokens.filter((token) => !treeTokens.has(token));
  const lostTokens = missingTokens.filter((token) => !conflictTokens.has(token));
  console.log(
    `${tokens.length} saves: ${tokens.length - missingTokens.length} in the tree, ${missingTokens.length - lostTokens.length} in conflicts, ${lostTokens.length} lost.`,
  );
  return [
    ...(tokens.length === 0 ? ['No save succeeded.'] : []),
    ...(missingTokens.length > tokens.length * MAX_CONFLICT_RATIO
      ? [
          `${missingTokens.length} of ${tokens.length} saves are not in the tree; the limit is ${MAX_CONFLICT_RATIO * 100}%.`,
        ]
      : []),
    ...(lostTokens.length > 0
      ? [`Lost ${lostTokens.length} saves, including: ${lostTokens.slice(0, 10).join(' ')}`]
      : []),
  ];
}
