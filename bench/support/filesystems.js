// The filesystems under comparison. Each function takes `scratch` and `repo`. It returns `dir`, and
// `waitForSync`, which waits for background work so that it does not affect the next measurement.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { mountHive } from './hive.js';
import { PEERS_DIRECTORY, waitUntil } from './scratch.js';

const MERGERFS_OPTIONS = [
  'cache.files=auto-full,cache.attr=3600,cache.entry=3600,cache.negative_entry=3600,cache.readdir=true',
  'security_capability=false,xattr=nosys,use_ino,minfreespace=0',
].join();
const BINDFS_OPTIONS = 'kernel_cache,attr_timeout=3600,entry_timeout=3600,negative_timeout=3600';

const createMountPoint = (scratch, repo) => scratch.createDirectory(`${basename(repo)}-mount`);
const noop = () => {};

export function requirePrograms(packagesByProgram) {
  for (const [program, name] of Object.entries(packagesByProgram)) {
    if (spawnSync(program, ['--version']).error) throw new Error(`${program} is missing. Install ${name}.`);
  }
}

function usePlainDirectory(scratch, repo) {
  return { dir: repo, waitForSync: noop };
}

const createNativeMounter = (program, args) => (scratch, repo) => {
  requirePrograms({ [program]: `the ${program} package` });
  const dir = createMountPoint(scratch, repo);
  scratch.run(program, [...args, repo, dir]);
  scratch.defer(() => scratch.run('fusermount3', ['-uz', dir]));
  return { dir, waitForSync: noop };
};

async function mountFuseNative(scratch, repo) {
  if (!existsSync(join(PEERS_DIRECTORY, 'node_modules/fuse-native'))) {
    console.error(
      `Installing fuse-native into ${PEERS_DIRECTORY}. It may need a C compiler and libfuse-dev.`,
    );
    mkdirSync(PEERS_DIRECTORY, { recursive: true });
    writeFileSync(join(PEERS_DIRECTORY, 'package.json'), '{}');
    execFileSync('npm', ['install', '--no-audit', 'fuse-native@2.2.6'], {
      cwd: PEERS_DIRECTORY,
      stdio: ['ignore', 2, 2],
    });
  }
  const dir = createMountPoint(scratch, repo);
  const proxy = scratch.spawnProcess(process.execPath, [
    join(import.meta.dirname, 'fuse-native.js'),
    PEERS_DIRECTORY,
    repo,
    dir,
  ]);
  scratch.defer(() => {
    proxy.kill('SIGKILL');
    spawnSync('fusermount3', ['-uz', dir]);
  });
  await waitUntil(() => existsSync(join(dir, '.git')));
  return { dir, waitForSync: noop };
}

export const filesystems = {
  plain: usePlainDirectory,
  hive: mountHive,
  mergerfs: createNativeMounter('mergerfs', ['-o', MERGERFS_OPTIONS]),
  bindfs: createNativeMounter('bindfs', ['--no-allow-other', '--multithreaded', '-o', BINDFS_OPTIONS]),
  'fuse-native': mountFuseNative,
};
