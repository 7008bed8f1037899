import { expect, test } from 'vitest';
import { getGitOutput } from '../support/git-history.js';
import { createTestEnvironment, expectSuccess, waitUntil } from '../support/environment.js';

/** Runs `before` in a repo and `script` in its mount. Returns the paths that Hive committed and withheld. */
async function runScenario({ files, before = '', script }) {
  const testEnvironment = createTestEnvironment();
  const repo = await testEnvironment.createRepo({ files });
  await expectSuccess(testEnvironment.inDirectory(repo).sh(before));
  const mount = await testEnvironment.mountRepo(repo);
  await expectSuccess(mount.sh(`set -e; ${script}; hive commit; hive sync`, { as: 'alice' }));
  const rootCommit = await getGitOutput(mount, 'rev-list', '--max-parents=0', 'HEAD');
  const names = await getGitOutput(
    mount,
    'log',
    '--format=',
    '--name-only',
    '--no-renames',
    `${rootCommit}..`,
  );
  const committed = [...new Set(names.split('\n').filter(Boolean))].sort();
  return { mount, committed, withheld: (await mount.getStatus()).withheld.map(({ path }) => path).sort() };
}

test('a secret file stays withheld when it is copied, or moved through a temporary name', async () => {
  const result = await runScenario({
    files: { '.gitignore': '.env\n*.key\n', 'a/.env.example': 'PASSWORD=\n' },
    before: 'echo PASSWORD=real > .env; echo real > tls.key',
    script: `cp .env .env.example; sed -i s/PASS/pass/ .env.example
      mv tls.key x.tmp; mv x.tmp moved
      cp a/.env.example a/.env; cat a/.env; echo PORT= >> a/.env.example`,
  });
  expect(result).toMatchObject({ committed: ['a/.env.example'], withheld: ['.env.example', 'moved'] });
});

test('a secret file stays withheld when it is copied or moved outside the mount', async () => {
  const result = await runScenario({
    files: { '.gitignore': '.env\n*.key\n', 'a/.env.example': 'PASSWORD=\n' },
    before: 'echo PASSWORD=real > .env; echo real > tls.key; cp a/.env.example a/.env',
    script: `echo newer > new.key; hive sync
      (cd "$(hive status --json | node -p 'JSON.parse(fs.readFileSync(0)).repo')"
        cp .env copy; mv tls.key moved; cp new.key newer; cp a/.env.example blank)`,
  });
  expect(result).toMatchObject({ committed: ['blank'], withheld: ['copy', 'moved', 'newer'] });
});

test('moving a directory shares neither its ignored files nor an ignored directory', async () => {
  const result = await runScenario({
    files: { '.gitignore': '/config/local.yml\n/out\n', 'config/app.yml': 'app\n' },
    before: 'echo private > config/local.yml; mkdir out; echo page > out/index.html',
    script: 'mv config settings; mv out site',
  });
  expect(result).toMatchObject({
    committed: ['config/app.yml', 'settings/app.yml'],
    withheld: ['settings/local.yml', 'site/index.html'],
  });
});

test('a renamed ignored file is withheld, unless it is the temporary file of a save', async () => {
  const result = await runScenario({
    files: { '.gitignore': '*.mine\n' },
    before: 'echo private | tee old.mine reused.mine',
    script:
      'echo work | tee new.mine reused.mine; for name in new reused old; do mv $name.mine $name.txt; done',
  });
  expect(result).toMatchObject({ committed: ['new.txt', 'reused.txt'], withheld: ['old.txt'] });
});

test('a key that was already in an ignored file is found when that file is first shared', async () => {
  const result = await runScenario({
    files: { '.gitignore': 'notes.txt\n' },
    before: "ssh-keygen -q -t ed25519 -N '' -f ~/key; cp ~/key notes.txt",
    script: 'echo dist > .gitignore; echo more >> notes.txt',
  });
  expect(result).toMatchObject({ committed: ['.gitignore'], withheld: ['notes.txt'] });
});

test('a backup of an ignored file is local, and a key is found in UTF-16 with no BOM', async () => {
  const result = await runScenario({
    files: { '.gitignore': 'local.yml\n', 'app.yml': 'app\n' },
    before: "echo private > local.yml; ssh-keygen -q -t ed25519 -N '' -f ~/key",
    script: `cp local.yml local.yml.bak; mv local.yml local.yml.old; cp app.yml app.yml.old
      for order in be le; do iconv -t utf-16$order ~/key > $order.txt; done`,
  });
  expect(result).toMatchObject({ committed: ['app.yml.old'], withheld: ['be.txt', 'le.txt'] });
});

test('a file marked skip-worktree or assume-unchanged is withheld', async () => {
  const result = await runScenario({
    files: { 'skip.js': 'one\n', 'assume.js': 'one\n', 'plain.js': 'one\n' },
    before: 'git update-index --skip-worktree skip.js',
    script: `git update-index --assume-unchanged assume.js
      for name in *.js; do echo two >> $name; done`,
  });
  expect(result).toMatchObject({ committed: ['plain.js'], withheld: ['assume.js', 'skip.js'] });
});

test('files that stop being local are listed, and their directory can be committed', async () => {
  const { mount, committed } = await runScenario({
    files: { '.gitignore': 'dist\n' },
    before: 'mkdir dist; echo a > dist/a.js; git init -q lib; echo b > lib/b.js',
    script: 'echo other > .gitignore',
  });
  expect(committed).toEqual(['.gitignore']);
  await waitUntil(async () => expect((await mount.hive(['status'])).stdout).toContain('dist/a.js'));
  await expectSuccess(mount.sh('rm -rf lib/.git'));
  await waitUntil(async () => expect((await mount.hive(['status'])).stdout).toContain('lib/b.js'));
  await expectSuccess(mount.hive(['commit', 'dist', 'lib']));
  expect(await getGitOutput(mount, 'status', '--short')).toBe('');
});
