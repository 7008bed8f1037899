import { generateKeyPairSync } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { getGitOutput } from '../support/git-history.js';
import { createTestEnvironment, writeFiles } from '../support/environment.js';
import { startCaptureProxy } from './support/capture-proxy.js';
import {
  LINES,
  createTeam,
  rejoinAtAddress,
  runShell,
  waitForFile,
  waitForConvergence,
  waitForStatus,
} from './support/team.js';

const PRIVATE_KEY = generateKeyPairSync('ed25519').privateKey.export({ format: 'pem', type: 'pkcs8' });
const PRIVATE_PATTERN = new RegExp(`HUSH|${PRIVATE_KEY.split('\n')[1].replaceAll('+', '\\+')}`);
const CONFIGURE_FILTER_SCRIPT = `for direction in clean smudge; do git config filter.crypt.$direction 'tr A-Za-z N-ZA-Mn-za-m'; done`;
const FILTERED_FILES = { '.gitattributes': 'vault/* filter=crypt\n', 'vault/a.txt': '' };

/** Runs `before` in ben's repo, mounts it, and runs `steps`, waiting until each is sent or blocked. */
async function runScenario({ files, before = 'true', steps }) {
  const testEnvironment = createTestEnvironment();
  await writeFiles(testEnvironment.home, { key: PRIVATE_KEY });
  const prepare = (repo, name) => name === 'ben' && runShell(repo, before);
  const { ann, ben, invite } = await createTeam(testEnvironment, {
    files: { 'a.txt': LINES, ...files },
    prepare,
  });
  const proxy = await startCaptureProxy(invite);
  await rejoinAtAddress(ben, invite, proxy.address);
  for (const step of steps)
    await runShell(ben, `${step}; hive sync 2> ~/stderr || grep 'stays on this machine' ~/stderr`);
  await runShell(ann, 'hive sync');
  const capturedData =
    proxy.getPlaintext() + (await getGitOutput(ann, 'cat-file', '--batch-all-objects', '--batch'));
  return { ann, ben, capturedData };
}

describe('nothing private reaches a peer', () => {
  test.each(
    Object.entries({
      'when git add -A stages local and large files': {
        steps: [
          'mkdir node_modules; echo 1 | tee node_modules/i.js > server.log; yes | head -c 11000000 > dump',
          'git add -A',
          'echo HUSH | tee -a node_modules/i.js server.log dump',
        ],
      },
      'when hive commit is given a directory with files from before the mount': {
        before: 'cat ~/key >> a.txt; echo HUSH > .env; cp .env copy.txt',
        steps: ['echo new > new.txt; hive commit -m Work .'],
      },
      'after git rm --cached': {
        files: { '.env': 'A=\n', 'config.json': '{}\n' },
        steps: [
          'git rm -q --cached .env config.json; echo HUSH >> .env; echo config.json > .gitignore',
          'echo HUSH >> config.json',
        ],
      },
      'when a copy of a secret file is committed manually': {
        steps: [
          'echo HUSH > .env; echo .env > .gitignore; cp .env copy.txt',
          'git add -A; git commit -qm Work',
        ],
      },
      'when a secret file in a blocked commit is copied': {
        steps: [
          'echo A=1 > .env; git add -A; git commit -qm Work',
          'echo HUSH >> .env',
          'cp .env copy.txt',
          'git reset -q --soft HEAD~',
        ],
      },
      'when a stash removes an ignore rule': {
        files: { '.gitignore': 'out\n' },
        before: 'echo private.yml >> .gitignore; echo HUSH > private.yml',
        steps: ['git stash -q', 'echo more >> private.yml'],
      },
      'when a copy of a filtered file is committed manually': {
        files: FILTERED_FILES,
        before: CONFIGURE_FILTER_SCRIPT,
        steps: ['echo HUSH > vault/a.txt', 'cp vault/a.txt copy.txt', 'git add -A; git commit -qm Work'],
      },
      'when a file is committed manually without its filter': {
        files: FILTERED_FILES,
        steps: ['echo HUSH > vault/a.txt', 'git commit -qam Work'],
      },
      'when only the index has the rule for a filter': {
        files: FILTERED_FILES,
        before: CONFIGURE_FILTER_SCRIPT,
        steps: [
          'git update-index --skip-worktree .gitattributes; rm .gitattributes',
          'echo HUSH > vault/a.txt',
        ],
      },
    }),
  )('%s', async (_, scenario) => {
    expect(PRIVATE_PATTERN.exec((await runScenario(scenario)).capturedData)).toBeNull();
  });
});

describe('changes reach a peer', () => {
  test.each(
    Object.entries({
      'when hive commit is given a directory with a file from before the mount': {
        before: 'echo early > a.txt',
        steps: ['hive commit .'],
        expectedFile: ['a.txt', 'early\n'],
      },
      'when git mv moves a directory with a tracked log file': {
        files: { 'old/sample.log': 'log\n' },
        steps: ['git mv old new'],
        expectedFile: ['new/sample.log', 'log\n'],
      },
      'when git mv renames a large tracked file': {
        files: { large: 'y\n'.repeat(5_500_000) },
        steps: ['git mv large moved', 'git ls-tree --name-only HEAD moved > listed'],
        expectedFile: ['listed', 'moved\n'],
      },
      'when a shared template is amended after a secret file was made from it': {
        files: { '.gitignore': '.env.local\n' },
        steps: [
          'echo A= > .env.example',
          'cp .env.example .env.local',
          'echo new > a.txt; git commit -qa --amend -m All',
        ],
        expectedFile: ['a.txt', 'new\n'],
      },
      'when a pushed change to a filtered file is merged without the filter': {
        files: FILTERED_FILES,
        before:
          'git switch -qc other; echo cipher > vault/a.txt; git commit -qam Rotate; git push -q origin other; git switch -q -',
        steps: ['git merge -q origin/other'],
        expectedFile: ['vault/a.txt', 'cipher\n'],
      },
      'where .gitattributes and .gitignore are symlinks, which Git does not follow': {
        before: 'mkfifo ~/pipe',
        steps: ['ln -s ~/pipe .gitattributes; ln -s ~/pipe .gitignore', 'echo plain > a.txt'],
        expectedFile: ['a.txt', 'plain\n'],
      },
      'where a rule turns the filter off': {
        files: { '.gitattributes': '*.txt filter=crypt\na.txt filter=\n' },
        steps: ['echo plain > a.txt'],
        expectedFile: ['a.txt', 'plain\n'],
      },
      'once its filter is configured': {
        files: FILTERED_FILES,
        steps: ['echo plain > vault/a.txt', CONFIGURE_FILTER_SCRIPT],
        expectedFile: ['vault/a.txt', 'cynva\n'],
      },
      'once its filter is set to cat': {
        files: FILTERED_FILES,
        steps: ['echo plain > vault/a.txt', 'git config filter.crypt.clean cat'],
        expectedFile: ['vault/a.txt', 'plain\n'],
      },
      "once the filter's rule follows a renamed directory": {
        files: FILTERED_FILES,
        before: CONFIGURE_FILTER_SCRIPT,
        steps: ['echo plain > vault/a.txt', 'mv vault safe', 'sed -i s/vault/safe/ .gitattributes'],
        expectedFile: ['safe/a.txt', 'cynva\n'],
      },
    }),
  )('%s', async (_, scenario) => {
    await waitForFile((await runScenario(scenario)).ann, ...scenario.expectedFile);
  });
});

test("a peer's commit does not expose a secret file removed from the index, and deleting it restores the peer's version", async () => {
  const steps = ['git rm -q --cached .env; sed -i s/one/HUSH/ .env'];
  const { ann, ben } = await runScenario({ files: { '.env': LINES }, steps });
  await runShell(ann, 'echo ann >> .env; hive sync');
  await waitForStatus(ben, { syncDetail: expect.stringContaining('would replace .env') });
  await runShell(ben, 'git add a.txt; cat .env; echo ben >> .env');
  await runShell(ben, 'rm .env; hive sync');
  await waitForFile(ben, '.env', `${LINES}ann\n`);
  await waitForConvergence([ann, ben]);
  expect(await getGitOutput(ann, 'log', '-p')).not.toContain('HUSH');
});
