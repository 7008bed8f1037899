import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { systemClock } from '../../src/core/clock.ts';
import { ABSENT, computeBlobId } from '../../src/core/version.ts';
import { migrateMachineStore } from '../../src/migration/machine-store.ts';
import { convertPathRows } from '../../src/migration/path-rows.ts';
import { BlobStore } from '../../src/store/blobs.ts';
import { openStore } from '../../src/store/open-store.ts';
import { MemoryStore } from '../support/memory-store.js';

const LEGACY_KEY =
  /^(facts|edit|kept|mirrored|incoming|work|agreed|commit|pinned|covering|concealed|shelved|copy|replaced|unrecorded|standing)\//;
const FILTER_SENTENCE = "it came from vault, and lacks that file's Git filter";
const buildKeptRow = (reason, fields) => ({ actor: 'alice', base: null, reason, ...fields });

/** Returns an in-memory copy of the machine store of the fixture `name`. */
async function loadFixture(name) {
  const directory = mkdtempSync(join(tmpdir(), 'hive-migration-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const [archive, storePath] = [
    join(import.meta.dirname, `../safety/fixtures/${name}.tar.gz`),
    'repo/.git/hive/machine',
  ];
  execFileSync('tar', ['xf', archive, '--no-same-owner', '-C', directory, storePath]);
  const [source, store] = [await openStore(join(directory, storePath)), new MemoryStore()];
  for await (const [key, value] of source.scan('')) store.entries.set(key, value);
  await source.close();
  return store;
}

describe.each([1, 2])('a machine store of format %i', (format) => {
  test('retains its privacy records, and no legacy row', async () => {
    const store = await loadFixture(`private-format-${format}`);
    await migrateMachineStore(store);
    const restrictions = [...store.entries].flatMap(([key, value]) =>
      key.startsWith('path/') && value.restriction
        ? [[key.slice('path/'.length), value.restriction.code]]
        : [],
    );
    expect(Object.fromEntries(restrictions)).toMatchObject({
      '.env': 'secret-name',
      'copy.txt': 'derived-from-secret',
      'renamed.txt': 'derived-from-secret',
      'moved/cache.txt': 'was-ignored',
      'pinned.txt': 'unignored-by-peer',
      'covered.txt': 'private-file',
      ...(format === 2 && { 'vault-copy.txt': 'filter-required', 'stashed-copy.txt': 'derived-from-secret' }),
    });
    expect(await store.get('filtered-path/vault.txt')).toBe(format === 2 ? true : undefined);
    expect([...store.entries.keys()].filter((key) => LEGACY_KEY.test(key))).toEqual([]);
  });
});

test.each(['format-1-large', 'private-format-1', 'private-format-2'])(
  'a migration of %s that fails at any write has the same result after the next run',
  async (name) => {
    const { entries } = await loadFixture(name);
    const copyStore = () => Object.assign(new MemoryStore(), { entries: new Map(entries) });
    const expected = copyStore();
    await migrateMachineStore(expected);
    const listRows = (store) => [...store.entries].filter(([key]) => !key.startsWith('blob-piece/')).sort();
    let failingWrite = 0;
    for (let hasFailed = true; hasFailed; failingWrite++) {
      const store = copyStore();
      const write = store.write.bind(store);
      let writeCount = 0;
      store.write = (batch) =>
        writeCount++ === failingWrite ? Promise.reject(new Error('EIO')) : write(batch);
      hasFailed = await migrateMachineStore(store).then(
        () => false,
        () => true,
      );
      store.write = write;
      await migrateMachineStore(store);
      expect(listRows(store)).toEqual(listRows(expected));
      const blobs = new BlobStore(store, systemClock);
      for await (const [id] of store.scan('blob-header/'))
        expect(computeBlobId(await blobs.get(id))).toBe(id);
    }
    expect(failingWrite).toBeGreaterThan(2);
  },
);

test.each([
  ['its name marks it as a secret', false, { code: 'secret-name' }],
  ['the commit that added it is held back', false, { code: 'secret-name' }],
  ['it began as a copy of .env', true, { code: 'derived-from-secret', source: '.env' }],
  ['it was renamed from a, b, which is withheld', true, { code: 'derived-from-secret', source: 'a, b' }],
  [
    "it was renamed from .env, which has a secret's name",
    true,
    { code: 'derived-from-secret', source: '.env' },
  ],
  ['it was ignored until its folder was moved', true, { code: 'was-ignored' }],
  ['it was ignored until a Git command changed the rules', true, { code: 'unignored-by-git' }],
  [
    "a file that is not shared here stands where another machine's version would go",
    true,
    { code: 'private-file' },
  ],
  [FILTER_SENTENCE, true, { code: 'filter-required', source: 'vault' }],
  ['it holds conflict markers', true, { code: 'private-file' }],
  [null, true, { code: 'private-file' }],
  ['a sentence of no release', false, { code: 'unknown' }],
])('the reason %j with lasting=%s becomes the restriction %j', (reason, lasting, restriction) => {
  const row = buildKeptRow(reason, { lasting });
  expect(convertPathRows({ kept: row })).toMatchObject({
    restriction,
    local: { kind: 'withheld', reason: restriction },
  });
  expect(convertPathRows({ shelved: row })).toMatchObject({ restriction, local: undefined });
});

test.each([
  [
    'it looks like it holds a secret (a GitHub token on line 1)',
    'secret-content',
    'a GitHub token on line 1',
  ],
  ['it holds conflict markers', 'conflict-markers', undefined],
  ['it is over 100 MiB', 'too-large', undefined],
  ['it is a new file over 10 MiB', 'new-too-large', undefined],
  ['Git has it marked skip-worktree or assume-unchanged', 'skip-worktree', undefined],
  ['Git cannot store a file with this name safely', 'unsafe-name', undefined],
  [
    'its Git filter, crypt, is not set up here. To do without it, set filter.crypt.clean to cat',
    'filter-missing',
    'crypt',
  ],
])('the reason %j withholds one version, and does not restrict the path', (reason, code, detail) => {
  expect(convertPathRows({ kept: buildKeptRow(reason) })).toEqual({
    local: { kind: 'withheld', actor: 'alice', base: null, reason: { code, detail } },
  });
});

const EDIT = { actor: 'alice', version: 'v2', base: 'v1' };
const WORK = { actor: 'alice', before: 'v1', after: 'v2' };
const ENTRY = { machine: 'peer', actor: 'bob', version: 'v1' };

test.each([
  [
    'an unsent save is scanned again',
    { edit: EDIT, work: WORK },
    { local: { ...EDIT, kind: 'unscanned', isLogged: true }, pending: [WORK] },
  ],
  [
    'an unscanned copy of a filtered file is restricted',
    { edit: { ...EDIT, exposure: FILTER_SENTENCE } },
    { restriction: { code: 'filter-required' } },
  ],
  [
    'work on a filtered file is commit-only',
    { work: WORK, concealed: true },
    { pending: [{ isCommitOnly: true }] },
  ],
  ['a covering row alone restricts the path', { covering: true }, { restriction: { code: 'private-file' } }],
  [
    'a covering row takes precedence over a filter',
    { covering: true, kept: buildKeptRow(FILTER_SENTENCE, { lasting: true }) },
    { restriction: { code: 'private-file' } },
  ],
  [
    'a version that a private file blocked is not synced',
    { mirrored: ENTRY, kept: buildKeptRow('its name marks it as a secret', { base: ABSENT, lasting: true }) },
    { synced: undefined },
  ],
  ['an overlay entry is applied', { mirrored: ENTRY }, { synced: { version: 'v1', status: 'applied' } }],
  [
    'a withdrawn entry stays withdrawn',
    { mirrored: { ...ENTRY, done: true, withdrawn: true } },
    { synced: { status: 'withdrawn' } },
  ],
  [
    'a version from a commit is stray',
    { mirrored: { ...ENTRY, machine: '' } },
    { synced: { status: 'stray' } },
  ],
  [
    'an interrupted write is still recorded',
    { incoming: { ...ENTRY, written: 'v3' } },
    { remote: { kind: 'applying', version: 'v1', written: 'v3' } },
  ],
  [
    'a baseline retains its backup',
    { kept: buildKeptRow(null, { signature: 's' }), copy: 'v1' },
    { local: { kind: 'baseline', statFingerprint: 's' }, baseline: { backup: 'v1' } },
  ],
  [
    'a stashed baseline may return',
    { shelved: buildKeptRow(null, { version: 'v1' }) },
    { baseline: { backup: 'v1', mayReturn: true } },
  ],
  [
    'a replaced baseline retains its backup',
    { replaced: { actor: 'bob', version: 'v1' } },
    { baseline: { backup: 'v1', replacedBy: 'bob' } },
  ],
])('%s', (_, rows, expected) => {
  expect(convertPathRows(rows)).toMatchObject(expected);
});
