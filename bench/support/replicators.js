// The replication tools under comparison. Each function takes `scratch` and `corpus`, and returns `{from, to,
// send, waitForSync}`: the source and destination directories, the manual step required after a change, and a
// wait for background work.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { requirePrograms } from './filesystems.js';
import { createRepo, writeCorpus } from './corpus.js';
import { mountTeam } from './hive.js';
import { requireIsolation } from './isolation.js';
import { installSyncthing, startSyncthingInstances } from './syncthing.js';

const INITIAL_SYNC_TIMEOUT_MS = 60_000;
const sleepBuffer = new Int32Array(new SharedArrayBuffer(4));
const noop = () => {};

export function installPeers(isSelected) {
  installSyncthing(isSelected);
  if (isSelected('lsyncd')) requirePrograms({ lsyncd: 'the lsyncd package', rsync: 'the rsync package' });
}

/** Polls until `directory` contains all `files`, given as `[path, bytes]`. Returns false at `deadline`. */
export function waitForFiles(directory, files, { deadline, pollIntervalMs }) {
  for (const [path, bytes] of files) {
    while (!hasContent(join(directory, path), bytes)) {
      if (performance.now() > deadline) return false;
      Atomics.wait(sleepBuffer, 0, 0, pollIntervalMs);
    }
  }
  return true;
}

function hasContent(file, bytes) {
  try {
    return readFileSync(file).equals(bytes);
  } catch (error) {
    if (error.code === 'ENOENT') return false;
    throw error;
  }
}

export function readFiles(directory, paths) {
  return paths.map((path) => [path, readFileSync(join(directory, path))]);
}

async function startHive(scratch, corpus) {
  const { host, member, waitForSync } = await mountTeam(scratch, createRepo(scratch, 'hive', corpus));
  // Write on the member, whose lock requests cross the network.
  return { from: member.dir, to: host.dir, send: noop, waitForSync };
}

function startGit(scratch, corpus) {
  const from = createRepo(scratch, 'git', corpus);
  const to = `${from}-copy`;
  scratch.runShell('git clone -q --bare git origin.git && git clone -q origin.git git-copy');
  const script = `git add -A && git commit -qm Change && git push -q ../origin.git HEAD && git -C ${to} pull -q --ff-only`;
  return { from, to, send: () => scratch.runShell(script, from), waitForSync: noop };
}

const createWatchingReplicator = (name, start) => async (scratch, corpus) => {
  const [from, to] = [scratch.createDirectory(name), scratch.createDirectory(`${name}-copy`)];
  const files = readFiles(from, writeCorpus(from, corpus));
  await start(scratch, [from, to]);
  if (!waitForFiles(to, files, { deadline: performance.now() + INITIAL_SYNC_TIMEOUT_MS, pollIntervalMs: 10 }))
    throw new Error(`${name} did not complete its initial sync within ${INITIAL_SYNC_TIMEOUT_MS} ms.`);
  return { from, to, send: noop, waitForSync: noop };
};

function startLsyncd(scratch, [from, to]) {
  requireIsolation();
  const config = join(scratch.root, 'lsyncd.lua');
  writeFileSync(config, `sync { default.direct, source = "${from}", target = "${to}", delay = 0 }`);
  scratch.startServer('lsyncd', ['-nodaemon', '-log', 'scarce', config]);
}

export const replicators = {
  hive: startHive,
  git: startGit,
  syncthing: createWatchingReplicator('syncthing', startSyncthingInstances),
  lsyncd: createWatchingReplicator('lsyncd', startLsyncd),
};
