import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { getGitOutput, waitForAutoCommit } from '../support/git-history.js';
import { createTestEnvironment, expectSuccess } from '../support/environment.js';
import { LINES, createMount, buildRenameScript } from './support.js';

const getBinaryPath = (name) => resolve(import.meta.dirname, '../../node_modules/.bin', name);

async function expectNoRefusal(mount) {
  await waitForAutoCommit(mount);
  const events = await mount.runJson('log', '-n', '1000');
  expect(events.filter(({ kind }) => ['refusal', 'conflict', 'problem'].includes(kind))).toEqual([]);
}

test('formatting, sed, a generator, npm install, git revert and undo are never refused', async () => {
  const buildManifest = (name) => JSON.stringify({ name, version: '1.0.0' });
  const mount = await createMount(
    {
      '.gitignore': 'node_modules\n',
      'a.txt': LINES,
      'package.json': buildManifest('app'),
      'lib/package.json': buildManifest('lib'),
    },
    [],
  );
  const { alice } = mount;
  for (const value of [1, 2]) {
    await alice(
      `${buildRenameScript('code.js', `let  a=${value}`)}; ${getBinaryPath('prettier')} --write code.js`,
    );
    await alice(`rm -rf gen; mkdir gen; for n in 1 2 3; do echo ${value} > gen/$n.js; done`);
  }
  await alice('npm install --offline --no-audit ./lib; npm install --offline --no-audit; hive commit');
  await alice('cat a.txt; sed -i s/one/1/ a.txt; sed -i s/two/2/ a.txt; hive commit');
  await alice('git revert --no-edit HEAD; sed -i s/five/5/ a.txt; hive undo; echo last > a.txt');
  await expectNoRefusal(mount);
  expect(await getGitOutput(mount, 'show', 'HEAD:code.js', 'HEAD:gen/3.js', 'HEAD:a.txt')).toBe(
    'let a = 2;\n2\nlast',
  );
});

test("a formatter that runs as another actor waits for the editor's lock", async () => {
  const mount = await createMount({ 'code.js': '' }, []);
  await mount.alice(
    `echo 'let  a=1' > code.js; HIVE_AGENT=formatter sh -c 'text=$(tr -s " " < code.js); echo "$text" > code.js'`,
  );
  await expectNoRefusal(mount);
  expect(await mount.read('code.js')).toBe('let a=1\n');
});

test.each([
  ['with auto-commit', ['--quiet-ms', '600000']],
  ['with --no-commit', ['--no-commit']],
])('a commit through lint-staged works %s, and keeps unstaged edits', async (_, flags) => {
  const rules = JSON.stringify({ '*.js': `${getBinaryPath('prettier')} --write` });
  const middle = '// 1\n// 2\n// 3\n// 4\n// 5\n// 6\n// 7\n';
  const mount = await createMount({ '.lintstagedrc.json': rules, 'code.js': middle }, flags);
  await mount.alice(`
    printf '#!/bin/sh\\nexec ${getBinaryPath('lint-staged')}\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit
    sed -i '1i let  a=1' code.js; git add code.js; echo '// unstaged' >> code.js
    git commit -m 'By hand'`);
  expect(await getGitOutput(mount, 'log', '--format=%s')).toBe('By hand\nStart');
  expect(await getGitOutput(mount, 'show', 'HEAD:code.js')).toBe(`let a = 1;\n${middle}`.trimEnd());
  expect(await mount.read('code.js')).toBe(`let a = 1;\n${middle}// unstaged\n`);
  await mount.alice('hive commit');
  await expectNoRefusal(mount);
});

test('a program that reads a file while it has it open for writing can open it again', async () => {
  const testEnvironment = createTestEnvironment();
  const mount = await testEnvironment.mountRepo(await testEnvironment.createRepo());
  await expectSuccess(mount.sh('echo one > f; exec 3>> f; cat f; exec 4<> f; echo two >&4'));
  expect(await mount.read('f')).toBe('two\n');
});
