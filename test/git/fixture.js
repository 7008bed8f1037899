import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { openRepo } from '../../src/git/open-repo.ts';

const GIT_CONFIG = '[user]\nname = Test User\nemail = test@example.com\n[init]\ndefaultBranch = main\n';

/** Creates a repo and runs `script` in it. HOME is a temporary directory until the test ends. */
export function makeRepo(script = '', initFlags = '') {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'hive-git-')));
  writeFileSync(join(home, '.gitconfig'), GIT_CONFIG);
  for (const name of Object.keys(process.env).filter((name) => /^(GIT_|XDG_|EMAIL$)/.test(name))) {
    vi.stubEnv(name, undefined);
  }
  vi.stubEnv('HOME', home);
  vi.stubEnv('GIT_CONFIG_NOSYSTEM', '1');
  const env = { ...process.env };
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  });

  function inDirectory(name) {
    const dir = join(home, name);
    /**
     * Runs `commands` in bash, with a `commit MESSAGE` function that commits all changes. Returns stdout as
     * latin1.
     */
    const sh = (commands, input) =>
      execFileSync('bash', ['-ec', `commit() { git add -A; git commit -qm "\${1:-change}"; }\n${commands}`], {
        cwd: dir,
        env,
        input,
        encoding: 'latin1',
        stdio: 'pipe',
      }).replace(/\n$/, '');
    function write(path, text) {
      mkdirSync(Buffer.from(dirname(join(dir, path)), 'latin1'), { recursive: true });
      writeFileSync(Buffer.from(join(dir, path), 'latin1'), text, 'latin1');
    }
    const id = (revision = 'HEAD') => sh(`git rev-parse ${revision}`);
    return {
      home,
      dir,
      inDirectory,
      sh,
      write,
      id,
      open: () => openRepo(dir),
      repo: async () => (await openRepo(dir)).repo,
    };
  }

  inDirectory('.').sh(`git init -q ${initFlags} repo`);
  inDirectory('repo').sh(script);
  return inDirectory('repo');
}

/** Returns the `buildCommit` argument that reads `paths` from disk. */
export function toDiskFiles(paths) {
  return paths.map((path) => ({ path }));
}
