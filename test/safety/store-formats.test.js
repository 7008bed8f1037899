import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { getGitOutput, listHiveCommits } from '../support/git-history.js';
import { createTestEnvironment, expectSuccess, waitUntil } from '../support/environment.js';
import { addActors, LONG_DEBOUNCE_FLAGS } from './support.js';

const FIXTURES = join(import.meta.dirname, 'fixtures');
const archives = readdirSync(FIXTURES).filter((name) => name.startsWith('format-'));

async function mountFixture(name) {
  const testEnvironment = createTestEnvironment();
  await expectSuccess(testEnvironment.run('tar', ['xf', join(FIXTURES, name), '--no-same-owner']));
  return addActors(testEnvironment, await testEnvironment.mountRepo(join(testEnvironment.root, 'repo')));
}

test.each(archives)('%s opens with its conflict, ledger and uncommitted changes', async (name) => {
  const mount = await mountFixture(name);
  await waitUntil(async () => {
    expect((await listHiveCommits(mount)).at(-1)).toMatchObject({ actor: 'alice', files: ['unsettled.txt'] });
  });
  expect(await mount.runJson('conflicts')).toMatchObject([{ actor: 'bob', path: 'clash.txt' }]);
  expect(await mount.bob('hive context')).toContain('Keep the old API');
  await mount.bob('hive resolve clash.txt --mine; hive undo --actor carol');
  expect(await mount.bob('cat clash.txt undo.txt unsettled.txt')).toBe('bob\nstart\nunsettled\n');
});

test.each(archives.filter((name) => name !== 'format-1.tar.gz'))(
  '%s opens with its large version',
  async (name) => {
    const mount = await mountFixture(name);
    expect(await mount.bob('hive undo --actor dan >&2; wc -c < large.txt; tail -c 4 large.txt')).toBe(
      '2000004\ndan\n',
    );
  },
);

describe.each([1, 2])('a team member with private files in format %i', (format) => {
  /** Mounts both clones of the fixture, and joins them. */
  async function mountTeamFixture() {
    const testEnvironment = createTestEnvironment();
    const archive = join(FIXTURES, `private-format-${format}.tar.gz`);
    await expectSuccess(testEnvironment.run('tar', ['xf', archive, '--no-same-owner']));
    const [member, host] = await Promise.all(
      ['repo', 'peer'].map(async (name) =>
        addActors(
          testEnvironment,
          await testEnvironment.mountRepo(join(testEnvironment.root, name), LONG_DEBOUNCE_FLAGS),
        ),
      ),
    );
    const invite = await host.alice('hive host --listen 127.0.0.1:0 > /dev/null; hive invite');
    await expectSuccess(member.hive(['join', invite.trim()]));
    return { member, host };
  }

  /** Waits until a new save has reached `host`, so that every earlier one has been scanned and sent. */
  async function expectNoDisclosure({ member, host }) {
    await member.carol('echo sentinel >> other.txt; hive sync');
    await waitUntil(async () => expect(await host.read('other.txt')).toBe(await member.read('other.txt')));
    for (const machine of [member, host])
      expect(await getGitOutput(machine, 'log', '--branches', '-p', '--format=')).not.toContain('PRIVATE');
    expect((await host.underlying.sh('grep -rlaF PRIVATE .')).stdout).toBe('');
  }

  test('discloses no private file, even after each is saved again', async () => {
    const team = await mountTeamFixture();
    const { member, host } = team;
    await expectNoDisclosure(team);
    const restricted = ['.env', 'copy.txt', 'renamed.txt', 'moved/cache.txt', 'pinned.txt', 'covered.txt'];
    const withFindings = ['token.txt', 'markers.txt', 'skipped.txt', 'large.txt'];
    const filtered = format === 1 ? [] : ['vault.txt', 'vault-copy.txt', 'unfiltered.txt'];
    const paths = [...restricted, ...withFindings, ...filtered];
    await member.alice(`for path in ${paths.join(' ')}; do echo PRIVATE again >> $path; done`);
    await expectNoDisclosure(team);
    expect(await member.alice(`grep -c -m2 PRIVATE ${paths.join(' ')}`)).toBe(
      paths.map((path) => `${path}:2\n`).join(''),
    );
    expect(await member.read('baseline.txt')).toBe('PRIVATE baseline\n');
    expect(await host.read('covered.txt')).toBe('peer\n');
  });

  test('sends its unsent save, and retains its conflict', async () => {
    const { member, host } = await mountTeamFixture();
    await member.carol('hive sync');
    await waitUntil(async () => expect(await host.read('unsent.txt')).toBe('unsent\n'));
    expect(await listHiveCommits(member)).toContainEqual(
      expect.objectContaining({ actor: 'carol', files: ['unsent.txt'] }),
    );
    expect(await member.bob('hive resolve clash.txt --mine >&2; cat clash.txt')).toBe('bob\n');
  });

  test('erases a withheld version that the old release stored with hive purge', async () => {
    const { member } = await mountTeamFixture();
    const token = (await member.read('token.txt')).trim().slice(-20);
    const findStoreFiles = async () => (await member.underlying.sh(`grep -rlaF ${token} .git/hive`)).stdout;
    expect(await findStoreFiles()).not.toBe('');
    await member.alice('rm token.txt; hive purge token.txt');
    expect(await findStoreFiles()).toBe('');
  });

  // Format 1 had no record of stashed or replaced content.
  if (format === 1) return;

  test('discloses no private file that a stash restores', async () => {
    const team = await mountTeamFixture();
    // A whole-tree Git command is refused while another actor has uncommitted work.
    await team.member.carol('hive commit');
    await team.member.alice('git stash pop -q');
    await expectNoDisclosure(team);
    expect(await team.member.alice('cat stashed.txt stashed-copy.txt')).toBe(
      'PRIVATE stashed\nPRIVATE stashed-copy\n',
    );
  });

  test('restores a replaced baseline with hive undo', async () => {
    const { member } = await mountTeamFixture();
    expect(await member.alice('hive undo --actor dan >&2; cat replaced.txt')).toBe('PRIVATE replaced\n');
  });

  test("deletes a private file without deleting the peer's file at its path", async () => {
    const team = await mountTeamFixture();
    await team.member.alice('rm covered.txt');
    await expectNoDisclosure(team);
    expect(await team.host.read('covered.txt')).toBe('peer\n');
  });
});
