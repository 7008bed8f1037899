import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { systemClock } from '../../src/core/clock.ts';
import { BlobStore } from '../../src/store/blobs.ts';
import { LedgerLog } from '../../src/store/ledger-log.ts';
import { openStore } from '../../src/store/open-store.ts';
import { RETENTION_MS } from '../../src/store/retention.ts';
import { Purger } from '../../src/sync/ledger/purger.ts';
import { PathTable } from '../../src/sync/state/path-table.ts';
import { openSyncTables } from '../../src/sync/state/sync-tables.ts';
import { TableStore } from '../../src/sync/state/table-store.ts';
import { getGitOutput } from '../support/git-history.js';
import { expectSuccess, waitUntil } from '../support/environment.js';
import {
  buildFiles,
  LONG_DEBOUNCE_FLAGS,
  LINES,
  createMount,
  buildRenameScript,
  createTeam,
} from './support.js';

const unmount = (mount) => expectSuccess(mount.testEnvironment.hive(['unmount', mount.dir]));
const mountAgain = (mount) =>
  mount.testEnvironment.mountRepo(mount.repo, LONG_DEBOUNCE_FLAGS, { dir: mount.dir });
/** Random, so that LevelDB's compression leaves it intact for grep. */
const generateSecret = () => randomBytes(12).toString('hex');
const findStoreFilesContaining = async (mount, text) =>
  (await mount.underlying.sh(`grep -rlaF ${text} .git/hive`)).stdout;

test('hive purge erases every version from the stores on both machines, and names the commits', async () => {
  const machines = await createTeam(buildFiles(['a.txt']));
  const [host, member] = machines;
  const secrets = [generateSecret(), generateSecret()];
  // The second is large enough to be stored as a file.
  for (const [index, secret] of secrets.entries())
    await member.bob(`yes ${secret} | head -${index ? 50_000 : 1} > leak.txt; hive sync`);
  await member.bob('rm leak.txt; hive sync; echo work >> a.txt; hive sync');
  expect(await findStoreFilesContaining(host, secrets[1])).toContain('hive/host');

  expect(await member.bob('hive purge leak.txt')).toMatch(
    /Erased 2 versions[^]*Git still holds it in 3 commits/,
  );
  for (const machine of machines)
    for (const secret of secrets)
      await waitUntil(async () => expect(await findStoreFilesContaining(machine, secret)).toBe(''));
  await host.alice('hive sync; hive undo --actor bob');
  expect(await host.read('a.txt')).toBe(LINES);
});

test('a withheld version is not stored', async () => {
  const mount = await createMount(buildFiles(['a.txt']));
  const secret = generateSecret();
  await mount.alice(
    `printf '<<<<<<< a\\n${secret}\\n=======\\n>>>>>>> b\\n' > leak.txt; hive sync; rm leak.txt`,
  );
  await unmount(mount);
  expect(await findStoreFilesContaining(mount, secret)).toBe('');
});

test.each([
  ['age', RETENTION_MS + 60_000, undefined],
  ['size', 0, 1],
])(
  'pruning by %s drops old versions, but no open conflict or uncommitted change',
  async (_, clockOffsetMs, maxBytes) => {
    const mount = await createMount(buildFiles(['a.txt', 'b.txt']));
    await mount.bob('cat a.txt');
    await mount.alice('echo old > a.txt; hive commit; echo alice > a.txt; hive commit');
    await mount.bob.tryRun(`trap 'rm a.txt.tmp' EXIT; ${buildRenameScript('a.txt', 'late\n')}`);
    await mount.carol(
      'git config commit.gpgSign true; git config gpg.program false; echo uncommitted > b.txt',
    );
    expect((await mount.underlying.hive(['unmount', mount.dir])).stderr).toContain('The last commit failed');

    const store = await openStore(join(mount.repo, '.git/hive/machine'));
    const clock = { ...systemClock, now: () => Date.now() + clockOffsetMs };
    const tableStore = new TableStore(store, clock, expect.unreachable);
    const purger = new Purger({
      paths: await PathTable.open(tableStore),
      tables: await openSyncTables(tableStore),
    });
    await new BlobStore(store, clock).prune(purger.listBlobsInUse(), maxBytes);
    await (await LedgerLog.open(store, clock)).prune();
    const pieces = [];
    for await (const [, bytes] of store.scan('blob-piece/')) pieces.push(String(bytes));
    await store.close();
    expect(pieces.sort()).toEqual(['late\n', LINES, 'uncommitted\n']);

    await mountAgain(mount);
    await mount.carol('git config --unset commit.gpgSign; hive commit; hive resolve a.txt --mine');
    expect(await getGitOutput(mount, 'show', 'HEAD:a.txt', 'HEAD:b.txt')).toBe('late\nuncommitted');
    expect((await mount.runJson('log', '--actor', 'alice')).length > 0).toBe(clockOffsetMs === 0);
  },
);

test.each([
  ['an unreadable manifest', 'for file in */MANIFEST-*; do echo garbage > $file; done'],
  ['a corrupt CURRENT', 'echo junk | tee machine/CURRENT host/db/CURRENT'],
  ['no CURRENT', 'rm machine/CURRENT host/db/CURRENT'],
  ['truncated tables', 'truncate -s 10 */*.ldb'],
  ['overwritten tables', 'for file in */*.ldb; do head -c 5000 /dev/zero | tr "\\0" x > $file; done'],
  ['missing tables', 'rm */*.ldb'],
])('a store with %s is quarantined and rebuilt', async (_, corruptionScript) => {
  const mount = await createMount(buildFiles(['a.txt']));
  // A purge compacts both stores, which moves their data into .ldb tables.
  await mount.alice('echo first >> a.txt; hive commit; hive purge a.txt');
  await unmount(mount);
  await expectSuccess(mount.underlying.sh(`cd .git/hive && ${corruptionScript}`));
  await mountAgain(mount);
  expect(await mount.alice('hive status')).toContain('damaged store was moved');
  await mount.alice('echo second >> a.txt; hive commit; ls -d .git/hive/machine.damaged-*');
  expect(await getGitOutput(mount, 'show', 'HEAD:a.txt')).toBe(`${LINES}first\nsecond`);
});

test('a store in a newer format is refused and not modified', async () => {
  const mount = await createMount(buildFiles(['a.txt']));
  await unmount(mount);
  const listChecksums = () => mount.underlying.sh('find .git/hive -type f -exec md5sum {} + | sort');
  await mount.underlying.sh('for file in .git/hive/*/FORMAT; do echo 99 > $file; done');
  const before = await listChecksums();
  const { code, stderr } = await mount.testEnvironment.hive(['mount', mount.repo, mount.dir]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/newer Hive.*Upgrade/)]);
  expect(await listChecksums()).toEqual(before);
});
