import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { isRunning, expectSuccess, waitUntil } from '../support/environment.js';
import { mountTestRepo } from './mount-fixture.js';

/** Starts a lease whose command has a child process, and returns that child's pid too. */
async function startLease(mount, as) {
  const holder = mount.start(
    'hive',
    ['lease', 'dev', '--', 'sh', '-c', 'sleep 60 & printf "\\033[2Jready $!\\n"; wait'],
    { as },
  );
  return { holder, pid: await waitUntil(() => Number(/ready (\d+)/.exec(holder.stdout)?.[1])) };
}

test('has one holder, who alone may stop it, and then passes to a waiter', async () => {
  const mount = await mountTestRepo();
  const { holder, pid } = await startLease(mount, 'ada');
  await expectSuccess(mount.hive(['release'], { as: 'ada' }));
  for (const [as, ...args] of [
    ['bob', 'lease', 'dev', 'true'],
    ['ada', 'lease', 'dev', 'true'],
    ['bob', 'stop', 'dev'],
  ]) {
    expect(await mount.hive(args, { as })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('ada holds dev'),
    });
  }
  expect((await mount.hive(['console', 'dev', '--no-follow'])).stdout).toBe(`ready ${pid}\n`);

  const waiter = mount.hive(['lease', 'dev', '--wait', '--', 'sh', '-c', 'echo turn; exit 3'], { as: 'bob' });
  await waitUntil(async () =>
    expect((await mount.getStatus()).leases).toMatchObject([{ actor: 'ada', waiters: ['bob'] }]),
  );
  await expectSuccess(mount.hive(['stop', 'dev'], { as: 'ada' }));
  expect(isRunning(pid)).toBe(false);
  expect((await holder.done).stderr).toContain('ada stopped dev');
  expect(await waiter).toMatchObject({ code: 3, stdout: 'turn\n' });
  expect((await mount.getStatus()).leases).toEqual([]);
});

test('a killed holder leaves neither its command nor its lease', async () => {
  const mount = await mountTestRepo();
  const { holder, pid } = await startLease(mount, 'ada');
  holder.kill('SIGKILL');
  await waitUntil(async () => !isRunning(pid) && (await mount.getStatus()).leases.length === 0);
  expect(await mount.hive(['lease', 'dev', '--', 'no-such-program'])).toMatchObject({
    code: 127,
    stderr: expect.stringContaining('Cannot run'),
  });
  expect((await mount.hive(['lease', '../x', '--', 'true'])).code).toBe(2);
  expect((await mount.getStatus()).leases).toEqual([]);
});

test('a machine that joins later sees its output, and can force it to stop', async () => {
  const first = await mountTestRepo();
  const second = await first.testEnvironment.mountRepo(await first.testEnvironment.cloneRepo(first.repo));
  const { holder, pid } = await startLease(first, 'ada');
  await expectSuccess(first.hive(['host', '--listen', '127.0.0.1:0']));
  await expectSuccess(second.hive(['join', (await first.hive(['invite'])).stdout.trim()]));
  const watcher = second.start('hive', ['console', 'dev']);
  await waitUntil(() => watcher.stdout === `ready ${pid}\n`);
  expect((await second.hive(['lease', 'dev', 'true'])).stderr).toMatch(/ada@\S+ holds dev/);
  await expectSuccess(second.hive(['stop', 'dev', '--force'], { as: 'bob' }));
  expect((await holder.done).stderr).toMatch(/bob@\S+ stopped dev/);
  expect((await watcher.done).code).toBe(0);
});

test('secrets in its command and output reach only the holder, across chunk boundaries', async () => {
  const mount = await mountTestRepo();
  const token = `ghp_${randomBytes(18).toString('hex')}`;
  const keyLine = randomBytes(48).toString('base64');
  const chunks = [
    `one\ntoken \x1b[1m${token.slice(0, 20)}`,
    `${token.slice(20)}\x1b[0m\ntwo\n-----BEGIN ${'PRIVATE'} KEY-----\n`,
    `${keyLine}\n`,
    '-----END PRIVATE KEY-----\n/usr/lib/node/modules/three',
  ];
  // The console is read between chunks, so each chunk is sent separately.
  const script = 'for piece; do printf %s "$piece"; hive console dev --no-follow > /dev/null; done';
  const { stdout } = await expectSuccess(
    mount.hive(['lease', 'dev', '--', 'sh', '-c', script, token, ...chunks]),
  );
  expect(stdout).toBe(chunks.join(''));
  expect((await mount.hive(['console', 'dev'])).stdout).toMatch(
    /^one\n\[Hive hid.*\ntwo\n-----BEGIN.*\n\[Hive hid.*\n-----END.*\n\/usr\/lib\/node\/modules\/three$/,
  );
  const { stdout: log } = await mount.hive(['log']);
  expect(log).toContain('claimed the lease dev');
  expect(log).not.toContain(token);
});
