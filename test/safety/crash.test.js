import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { getGitOutput, listHiveCommits } from '../support/git-history.js';
import {
  getBuiltProgramPath,
  isRunning,
  createTestEnvironment,
  expectSuccess,
  waitUntil,
} from '../support/environment.js';
import { buildFiles, LONG_DEBOUNCE_FLAGS, LINES, addActors } from './support.js';

test(
  'kill -9 at random times loses no closed file and leaves Git healthy',
  { timeout: 240_000 },
  async () => {
    const script = resolve(import.meta.dirname, '../../scripts/crash.js');
    const args = [script, '--kills', '4', '--seed', '1', '--hive', getBuiltProgramPath('hive')];
    const { stdout } = await expectSuccess(createTestEnvironment().run('node', args));
    expect(stdout).toMatch(/^4 kills .* intact/m);
  },
);

test('after a crash, saves are committed under their actors, and baseline files stay uncommitted', async () => {
  const testEnvironment = createTestEnvironment();
  const repo = await testEnvironment.createRepo({ files: buildFiles(['a.txt', 'dirty.txt']) });
  await testEnvironment.inDirectory(repo).sh('echo before >> dirty.txt');
  const mount = addActors(testEnvironment, await testEnvironment.mountRepo(repo, LONG_DEBOUNCE_FLAGS));
  await mount.alice('echo work >> a.txt; echo TOKEN=1 > .env; hive diff; hive status');
  process.kill(mount.pid, 'SIGKILL');
  await waitUntil(() => !isRunning(mount.pid));
  await testEnvironment.mountRepo(repo, [], { dir: mount.dir });
  await waitUntil(async () =>
    expect(await listHiveCommits(mount)).toMatchObject([{ actor: 'alice', files: ['a.txt'] }]),
  );
  expect(await getGitOutput(mount, 'status', '--porcelain')).toBe(' M dirty.txt\n?? .env');
});

test('a full disk gives ENOSPC, loses nothing saved, and commits once space is freed', async () => {
  const testEnvironment = createTestEnvironment();
  const disk = testEnvironment.allocatePath('disk');
  // A user and mount namespace lets any user mount a small tmpfs, which disappears with the namespace.
  const script = `mkdir ${disk}; mount -t tmpfs -o size=8m small ${disk}; echo ready; read line`;
  const namespaceProcess = testEnvironment.start(
    'unshare',
    ['--map-root-user', '--mount', 'sh', '-ec', script],
    { input: null },
  );
  await waitUntil(() => namespaceProcess.stdout.includes('ready'));
  const runInNamespace = (as, line) =>
    testEnvironment.run(
      'nsenter',
      [
        '--target',
        String(namespaceProcess.pid),
        '--user',
        '--mount',
        '--preserve-credentials',
        'bash',
        '-ec',
        `cd ${disk}; ${line}`,
      ],
      { as },
    );
  const [alice, bob] = ['alice', 'bob'].map(
    (as) => async (line) => (await expectSuccess(runInNamespace(as, `cd mount; ${line}`))).stdout,
  );
  const source = await testEnvironment.createRepo({ files: buildFiles(['a.txt', 'b.txt']) });
  await expectSuccess(
    runInNamespace(
      'alice',
      `git clone -q --no-hardlinks ${source} repo; hive mount repo mount ${LONG_DEBOUNCE_FLAGS.join(' ')}`,
    ),
  );

  await alice('echo saved >> a.txt; hive diff; cat /dev/zero > ../filler || true');
  expect((await runInNamespace('bob', 'head -c 100000 /dev/zero > mount/large.bin')).stderr).toContain(
    'No space left',
  );
  await bob('rm large.bin; echo squeezed >> b.txt');
  expect((await runInNamespace('alice', 'hive -C mount commit')).stderr).toMatch(
    /No space left|Out of diskspace/,
  );
  expect(await bob('hive status > /dev/null; cat a.txt')).toBe(`${LINES}saved\n`);

  await alice('rm ../filler; hive commit');
  await bob('hive commit; git fsck');
  expect(await bob('git status --porcelain; git show HEAD:a.txt HEAD:b.txt')).toBe(
    `${LINES}saved\n${LINES}squeezed\n`,
  );
  await bob('cd ..; hive unmount mount; hive mount repo mount; cd mount; hive undo; hive undo --actor alice');
  expect(await bob('cat a.txt b.txt; cd ..; hive unmount mount > /dev/null')).toBe(LINES + LINES);
});
