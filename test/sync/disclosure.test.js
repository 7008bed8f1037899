import { expect, test } from 'vitest';
import { MAX_FILE_BYTES, MAX_NEW_FILE_BYTES } from '../../src/core/limits.ts';
import { evaluateSave, evaluateSize } from '../../src/sync/model/disclosure.ts';

const MARKERS = '<<<<<<< a\none\n=======\ntwo\n>>>>>>> b\n';
const FILTER = { name: 'crypt', isConfigured: true };
const [WAS_IGNORED, FILTER_REQUIRED] = [{ code: 'was-ignored' }, { code: 'filter-required' }];
const CONTENT_CHECK = {
  findSecret: async (_, bytes) => (bytes.includes('TOKEN') ? 'a token' : undefined),
  findSecretLines: async (bytes) => (bytes.includes('PASSWORD') ? '.env' : undefined),
};
const toBytes = (text) => (text === null ? null : Buffer.from(text));

test.each([
  ['an ordinary file', {}, 'text', 'shared'],
  ['a new file', { isKnown: false }, 'text', 'shared'],
  ['a delete', {}, null, 'shared'],
  ['a delete of a file that was never shared', { isKnown: false }, null, 'local'],
  ['an ignored file', { isKnown: false, pathClass: 'local' }, 'text', 'local'],
  ['a new SQLite database', { isKnown: false }, 'SQLite format 3\0data', 'local'],
  ['a new file with a secret name', { isKnown: false, pathClass: 'secret' }, 'text', { code: 'secret-name' }],
  ['a tracked file with a secret name', { pathClass: 'secret' }, 'text', 'shared'],
  ['a restricted file, although it is tracked', { restriction: WAS_IGNORED }, 'text', WAS_IGNORED],
  [
    'a restricted file, although it has a filter',
    { restriction: WAS_IGNORED, filter: FILTER },
    'text',
    WAS_IGNORED,
  ],
  ['a copy without the required filter', { restriction: FILTER_REQUIRED }, 'text', FILTER_REQUIRED],
  [
    'a copy with the required filter',
    { restriction: FILTER_REQUIRED, filter: FILTER },
    'text',
    'commit-only',
  ],
  [
    'a filter that is not configured',
    { filter: { ...FILTER, isConfigured: false } },
    'text',
    { code: 'filter-missing', detail: 'crypt' },
  ],
  ['a skip-worktree file', { isSkipWorktree: true }, 'text', { code: 'skip-worktree' }],
  ['a delete of a skip-worktree file', { isSkipWorktree: true }, null, { code: 'skip-worktree' }],
  ['a path below .GIT', { path: 'a/.GIT/config' }, 'text', { code: 'unsafe-name' }],
  ['a secret', {}, 'TOKEN', { code: 'secret-content', detail: 'a token' }],
  ['a secret in a filtered file', { filter: FILTER }, 'TOKEN', { code: 'secret-content', detail: 'a token' }],
  ['lines of a secret file', {}, 'PASSWORD', { code: 'secret-lines', source: '.env' }],
  ['a tracked secret file with its own lines', { path: '.env' }, 'PASSWORD', 'shared'],
  ['new conflict markers', {}, MARKERS, { code: 'conflict-markers' }],
  ['conflict markers that the previous version had', { previous: MARKERS }, `${MARKERS}more`, 'shared'],
  ['a heading underline', {}, 'Title\n=======\n', 'shared'],
])('evaluateSave decides %s', async (_, { previous = null, ...fields }, text, expected) => {
  const candidate = { path: 'a.txt', pathClass: 'shared', isKnown: true, isSkipWorktree: false, ...fields };
  expect(await evaluateSave(CONTENT_CHECK, candidate, toBytes(text), async () => toBytes(previous))).toEqual(
    expected,
  );
});

test.each([
  [MAX_NEW_FILE_BYTES, false, undefined],
  [MAX_NEW_FILE_BYTES + 1, false, 'new-too-large'],
  [MAX_FILE_BYTES, true, undefined],
  [MAX_FILE_BYTES + 1, true, 'too-large'],
])('evaluateSize(%i, isTracked=%s) is %s', (size, isTracked, code) => {
  expect(evaluateSize(size, isTracked)?.code).toBe(code);
});
