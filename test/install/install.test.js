import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { createTestEnvironment, expectSuccess } from '../support/environment.js';

vi.setConfig({ testTimeout: 600_000, hookTimeout: 600_000 });

const project = resolve(import.meta.dirname, '../..');
let testEnvironment, checkout, registryOptions;

beforeAll(async () => {
  testEnvironment = createTestEnvironment({ shared: true });
  // Remove the test build so that it cannot shadow the installed one. An unprivileged user needs directory access
  // and a Node binary.
  await expectSuccess(
    testEnvironment.sh('rm bin/hive; cp "$(command -v node)" bin; chmod 1777 .; chmod 755 bin'),
  );
  checkout = testEnvironment.allocatePath('checkout');
  const copy =
    'git -c safe.directory="*" ls-files -zco --exclude-standard | tar -c --null --ignore-failed-read -T -';
  await expectSuccess(
    testEnvironment.sh(`mkdir "$TO"; (cd "$FROM"; ${copy}) | tar -xoC "$TO"`, {
      env: { FROM: project, TO: checkout },
    }),
  );
  await testEnvironment.createRepo({ dir: checkout, files: {} });

  // Preserve this machine's npm registry, proxy and cache settings.
  const network = Object.entries(process.env).filter(([name]) =>
    /^npm_config_(registry|cafile)$|_proxy$|^NODE_EXTRA_CA_CERTS$/i.test(name),
  );
  const getNpmSetting = async (key) =>
    (
      await expectSuccess(
        testEnvironment.run('npm', ['config', 'get', key], { env: { ...process.env, HOME: homedir() } }),
      )
    ).stdout.trim();
  const env = { ...Object.fromEntries(network), npm_config_prefer_offline: 'true' };
  for (const key of ['userconfig', 'globalconfig', 'cache'])
    env[`npm_config_${key}`] = await getNpmSetting(key);
  registryOptions = { env };
});
afterAll(() => testEnvironment.close());

async function runSmokeTest(prefix) {
  const options = { cwd: prefix, env: { PATH: `${prefix}/bin:${testEnvironment.env.PATH}` } };
  const job = ['sh', `${checkout}/test/install/smoke-test.sh`];
  const unprivilegedJob = [
    'unshare',
    '--mount',
    'sh',
    `${checkout}/test/install/as-unprivileged-user.sh`,
    ...job,
  ];
  await expectSuccess(testEnvironment.run('chmod', ['1777', prefix]));
  for (const [program, ...args] of process.getuid() === 0 ? [job, unprivilegedJob] : [job]) {
    const { stdout } = await expectSuccess(testEnvironment.run(program, args, options));
    expect(stdout).toBe('bob was refused\nHive-Actor: alice\nalice\n');
  }
}

test('scripts/setup installs hive on the PATH and mounts a repo from a fresh checkout', async () => {
  const [repo, dir] = [await testEnvironment.createRepo(), testEnvironment.allocatePath('my mount')];
  const env = {
    ...registryOptions.env,
    PATH: `${testEnvironment.home}/.local/bin:${testEnvironment.env.PATH}`,
  };
  const { stdout } = await expectSuccess(
    testEnvironment.run(`${checkout}/scripts/setup`, [repo, dir], { env }),
  );
  expect(stdout).toContain(`Installed ${testEnvironment.home}/.local/bin/hive.\nMounted ${repo} at ${dir}`);
  await expectSuccess(testEnvironment.sh('hive unmount', { env }));
});

test('the packed tarball, installed globally, passes the smoke test as root and as an unprivileged user', async () => {
  const prefix = testEnvironment.allocatePath('prefix');
  const pack = `{ [ -d node_modules ] || npm ci; } && npm pack --pack-destination ..`;
  await expectSuccess(testEnvironment.inDirectory(checkout).sh(pack, registryOptions));
  await expectSuccess(
    testEnvironment.sh(`npm install --global --prefix "${prefix}" ./hive-*.tgz`, registryOptions),
  );
  await runSmokeTest(prefix);
});

test('a global install from a Git URL passes the smoke test', async () => {
  const prefix = testEnvironment.allocatePath('prefix');
  await expectSuccess(
    testEnvironment.run(
      'npm',
      ['install', '--global', '--prefix', prefix, `git+file://${checkout}`],
      registryOptions,
    ),
  );
  await runSmokeTest(prefix);
});

test('the lock file contains no registry URLs', () => {
  const { packages } = JSON.parse(readFileSync(`${project}/package-lock.json`, 'utf8'));
  expect(Object.values(packages).flatMap(({ resolved }) => resolved ?? [])).toEqual([]);
});
