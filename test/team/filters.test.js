import { expect, test } from 'vitest';
import { computeBlobId } from '../../src/core/version.ts';
import { createTestEnvironment } from '../support/environment.js';
import { getGitOutput } from '../support/git-history.js';
import { startCaptureProxy } from './support/capture-proxy.js';
import {
  getHead,
  runHive,
  LONG_DEBOUNCE_FLAGS,
  LINES,
  createTeam,
  SHORT_DEBOUNCE_FLAGS,
  rejoinAtAddress,
  runShell,
  waitForFile,
  waitForConvergence,
  waitForStatus,
} from './support/team.js';

const buildFilterScript = (name) =>
  `for direction in clean smudge; do git config filter.${name}.$direction 'tr a-z n-za-m'; done`;
const FILTERED_FILES = { '.gitattributes': 'vault/* filter=crypt\n', 'vault/a.txt': '' };
const configureFilter = (repo) => runShell(repo, buildFilterScript('crypt'));

test("a machine without a file's filter does not commit a save of it by a peer that left the branch", async () => {
  const files = { '.gitattributes': 'vault.txt filter=lfs\n', 'vault.txt': '' };
  const prepare = (repo, name) => name === 'ben' && runShell(repo, buildFilterScript('lfs'));
  const { ann, ben } = await createTeam(createTestEnvironment(), {
    files,
    prepare,
    flags: { ann: SHORT_DEBOUNCE_FLAGS, ben: LONG_DEBOUNCE_FLAGS },
  });
  await runShell(ben, 'echo plain > vault.txt; echo other > other.txt');
  await waitForFile(ann, 'other.txt', 'other\n');
  await runShell(ben, 'git switch -q --detach');
  await waitForStatus(ann, { conflicts: [{ path: 'vault.txt' }] });
  await waitForConvergence([ann]);
  expect(await getGitOutput(ann, 'show', 'HEAD:vault.txt', 'HEAD:other.txt')).toBe('other');
  expect(await ann.read('.hive/conflicts/vault.txt')).toBe('plain\n');
});

test('neither the plaintext of a filtered file nor its hash is sent', async () => {
  const { ann, ben, cat, invite } = await createTeam(createTestEnvironment(), {
    size: 3,
    files: FILTERED_FILES,
  });
  const proxy = await startCaptureProxy(invite);
  await rejoinAtAddress(ben, invite, proxy.address);
  await configureFilter(cat);
  await runShell(
    ben,
    `${buildFilterScript('crypt')}; echo hunter > vault/a.txt; echo swordfish > vault/new.txt; hive sync`,
  );
  await waitForFile(cat, 'vault/a.txt', 'hunter\n');
  await waitForFile(ann, 'vault/new.txt', 'fjbeqsvfu\n');
  expect((await ann.hive(['undo', '--actor', 'dev@ben'])).stderr).toContain('the machine that saved it');
  await runShell(ben, 'echo letmein >> vault/a.txt; hive sync; hive undo; hive sync');
  await waitForConvergence([ann, ben, cat]);
  expect(await cat.read('vault/a.txt')).toBe('hunter\n');

  expect(proxy.getPlaintext()).toContain('vault/new.txt');
  for (const text of ['hunter', 'swordfish', 'letmein'])
    for (const encoding of [text, computeBlobId(Buffer.from(`${text}\n`))])
      expect(proxy.getPlaintext()).not.toContain(encoding);
});

test('a filtered file is locked like any other, and uncommitted saves of it are merged', async () => {
  const flags = { ann: LONG_DEBOUNCE_FLAGS, ben: ['--no-commit', ...SHORT_DEBOUNCE_FLAGS] };
  const { ann, ben } = await createTeam(createTestEnvironment(), {
    files: FILTERED_FILES,
    prepare: configureFilter,
    flags,
  });
  await runShell(ann, `printf '${LINES}' > vault/a.txt`);
  expect((await ben.sh('echo late >> vault/a.txt')).stderr).toContain('busy');
  await runShell(ann, 'hive commit');
  await waitForFile(ben, 'vault/a.txt', LINES);
  await waitForStatus(ben, { locks: [] });
  await runShell(ben, 'sed -i s/one/ben/ vault/a.txt; hive sync');
  await waitForStatus(ann, { locks: [] });
  await runShell(ann, 'sed -i s/seven/ann/ vault/a.txt; hive commit');
  const merged = LINES.replace('one', 'ben').replace('seven', 'ann');
  await waitForFile(ben, 'vault/a.txt', merged);
  await runShell(ben, 'hive commit');
  await waitForFile(ann, 'vault/a.txt', merged);
  await waitForConvergence([ann, ben]);
});

test("a peer's diff names a filtered file, and its overwrite is reported", async () => {
  const { ann, ben } = await createTeam(createTestEnvironment(), {
    files: FILTERED_FILES,
    prepare: configureFilter,
  });
  await runShell(ben, 'echo ben > vault/a.txt; echo open > open.txt; hive sync');
  await waitForConvergence([ann, ben]);
  const { stdout } = await runHive(ann, ['diff', '--actor', 'dev@ben']);
  expect(stdout).toMatch(/^vault\/a.txt has a Git filter.*\+\+\+ b\/open.txt/s);
  await runShell(ann, 'echo ann > vault/a.txt; hive sync');
  expect((await runHive(ann, ['log'])).stdout).toContain('removed a change by dev@ben from vault/a.txt');
});

test('a copy or rename of a filtered file is withheld, unless it has the filter too', async () => {
  const files = { '.gitattributes': 'vault/*.txt filter=crypt\n', 'vault/old.txt': 'uhagre\n' };
  const prepare = (repo) =>
    runShell(repo, `${buildFilterScript('crypt')}; rm vault/old.txt; git checkout -q vault`);
  const { ann, ben } = await createTeam(createTestEnvironment(), { files, prepare });
  await runShell(ann, 'echo swordfish > vault/sent.txt; echo letmein > vault/moved.txt; hive sync');
  await waitForConvergence([ann, ben]);
  await runShell(
    ben,
    `cp vault/old.txt copy.txt; echo more >> copy.txt; sed -i.bak s/sword/cat/ vault/sent.txt
    cp vault/old.txt vault/twin.txt; echo more >> vault/moved.txt; mv vault/moved.txt out.txt; hive sync`,
  );
  const withheld = (await ben.getStatus()).withheld.map(({ path }) => path);
  expect(withheld.sort()).toEqual(['copy.txt', 'out.txt', 'vault/sent.txt.bak']);
  await waitForFile(ann, 'vault/twin.txt', 'hunter\n');
  await runShell(ben, 'mv vault safe; hive sync');
  expect(await getGitOutput(ben, 'log', '-p')).not.toMatch(/hunter|fish|letmein/);
});

test('with its filter removed, as by git-crypt lock, a file is withheld unless it equals the blob in HEAD', async () => {
  const { ann, ben } = await createTeam(createTestEnvironment(), {
    files: FILTERED_FILES,
    prepare: configureFilter,
  });
  await runShell(ben, 'echo hunter > vault/a.txt; echo swordfish > vault/b.txt; hive sync');
  await waitForConvergence([ann, ben]);
  const head = await getHead(ben);
  await runShell(ben, 'git config --remove-section filter.crypt; echo more >> vault/b.txt');
  await runShell(ben, 'git show HEAD:vault/a.txt > vault/a.txt; hive sync');
  expect(await ben.getStatus()).toMatchObject({ head, uncommitted: [], withheld: [{ path: 'vault/b.txt' }] });
  expect(await ann.read('vault/a.txt')).toBe('hunter\n');
});
