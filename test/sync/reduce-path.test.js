import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ABSENT } from '../../src/core/version.ts';
import { NEW_OR_DELETED_DELAY_MS, reducePath } from '../../src/sync/model/reduce-path.ts';

const AUTHOR = { machine: 'peer', actor: 'bob' };
const RESTRICTION = { code: 'derived-from-secret', source: '.env' };
const FINDING = { code: 'secret-content', detail: 'a token' };
const PENDING = [{ actor: 'alice', before: 'v0', after: 'v1' }];
const SAVE = { actor: 'alice', version: 'v1', base: 'v0' };
const LOCALS = {
  none: undefined,
  unscanned: { kind: 'unscanned', ...SAVE, before: 'v0', isLogged: false, dueAt: 0 },
  unsent: { kind: 'unsent', ...SAVE },
  sent: { kind: 'sent', ...SAVE },
  deferred: { kind: 'deferred', ...SAVE },
  'commit-only': { kind: 'commit-only', ...SAVE },
  withheld: { kind: 'withheld', actor: 'alice', base: 'v0', reason: FINDING },
  baseline: { kind: 'baseline', actor: 'outside', base: 'v0', statFingerprint: 's', isInterrupted: true },
};
const SAVE_KINDS = ['unscanned', 'unsent', 'sent', 'deferred', 'commit-only'];
const SCANNED_KINDS = SAVE_KINDS.slice(1);

const mapKinds = (kinds, target) => Object.fromEntries(kinds.map((kind) => [kind, target]));
const buildSaveEvent = (version, fields) => ({
  type: 'saved',
  actor: 'alice',
  version,
  before: 'v0',
  isLogged: false,
  at: 0,
  ...fields,
});
const buildSynced = (status, version = 'v1') => ({ version, author: AUTHOR, status });
const applyEvents = (state, ...events) =>
  events.reduce((current, event) => reducePath(current, event), state);
const scanSave = (state, decision) => reducePath(state, { type: 'scanned', save: state.local, decision });

// A kind that a row does not list must not change.
describe.each([
  ['a save', buildSaveEvent('v2'), mapKinds(Object.keys(LOCALS), 'unscanned')],
  ['a scan request', { type: 'scan-requested', dueAt: 0 }, mapKinds(SAVE_KINDS, 'unscanned')],
  ['the scan of a replaced save', { type: 'scanned', save: { ...LOCALS.unscanned }, decision: 'shared' }, {}],
  ['a send', { type: 'sent' }, { unsent: 'sent' }],
  ['a deferral', { type: 'deferred' }, { unsent: 'deferred', sent: 'deferred' }],
  ['a retry', { type: 'send-retried' }, { sent: 'unsent', deferred: 'unsent' }],
  [
    'its acknowledgement',
    { type: 'acknowledged', version: 'v1', author: AUTHOR },
    mapKinds(SCANNED_KINDS, 'none'),
  ],
  ['an earlier acknowledgement', { type: 'acknowledged', version: 'v0', author: AUTHOR }, {}],
  ['its commit', { type: 'committed', version: 'v1' }, mapKinds(SCANNED_KINDS, 'none')],
  ['an earlier commit', { type: 'committed', version: 'v0' }, {}],
  ['a withdrawal', { type: 'withdrawn' }, mapKinds(SAVE_KINDS, 'none')],
  ['a match with the synced version', { type: 'matches-synced' }, { withheld: 'none', baseline: 'none' }],
  ['a match with HEAD', { type: 'matches-head', version: 'v0' }, mapKinds(Object.keys(LOCALS), 'none')],
  ['a change of the overlay', { type: 'overlay-changed' }, {}],
  ['a failed write', { type: 'write-failed' }, {}],
  ['a lifted restriction', { type: 'restriction-lifted' }, {}],
  ['a branch switch', { type: 'branch-left' }, mapKinds(SAVE_KINDS, 'none')],
])('the local change after %s', (_, event, transitions) => {
  test.each(Object.keys(LOCALS).map((kind) => [kind, transitions[kind] ?? kind]))(
    '%s becomes %s',
    (kind, expected) => {
      expect(reducePath({ local: LOCALS[kind] }, event).local?.kind ?? 'none').toBe(expected);
    },
  );
});

test.each([
  [
    'shared',
    'unsent',
    [{ after: 'v0' }, { actor: 'alice', before: 'v0', after: 'v1', isCommitOnly: undefined }],
  ],
  ['commit-only', 'commit-only', [{ after: 'v0' }, { after: 'v1', isCommitOnly: true }]],
  [FINDING, 'withheld', [{ after: 'v0' }]],
  ['local', undefined, undefined],
])('the decision %j makes a save %s', (decision, kind, pending) => {
  const state = scanSave(
    { local: LOCALS.unscanned, pending: [{ actor: 'bob', before: null, after: 'v0' }] },
    decision,
  );
  expect(state.local?.kind).toBe(kind);
  expect(state).toMatchObject({ pending });
});

test("one actor's consecutive saves are one pending change", () => {
  const state = reducePath({ pending: PENDING }, buildSaveEvent('v2', { before: 'v1' }));
  expect(scanSave(state, 'shared').pending).toEqual([{ actor: 'alice', before: 'v0', after: 'v2' }]);
});

test.each(['unscanned', 'withheld', 'baseline'])(
  'a save over the kind %s does not log the replaced version',
  (kind) => {
    const { local } = reducePath({ local: LOCALS[kind] }, buildSaveEvent('v2', { before: 'private' }));
    expect(local).toMatchObject({ before: 'v0', base: 'v0' });
  },
);

test.each([
  ['an edit', [buildSaveEvent('v1')], 0],
  ['a delete', [buildSaveEvent(ABSENT)], NEW_OR_DELETED_DELAY_MS],
  [
    'a new file that changes again',
    [buildSaveEvent('v1', { before: ABSENT }), buildSaveEvent('v2', { at: 50 })],
    NEW_OR_DELETED_DELAY_MS,
  ],
  [
    'a file that is deleted and created',
    [buildSaveEvent(ABSENT), buildSaveEvent('v1', { before: ABSENT, at: 5 })],
    5,
  ],
])('the scan of %s is due on time', (_, events, dueAt) => {
  expect(applyEvents({}, ...events).local.dueAt).toBe(dueAt);
});

const [FILTER_REQUIRED, SECRET_NAME] = [{ code: 'filter-required' }, { code: 'secret-name' }];
const UNREAD = { actor: 'alice', source: 'mount' };
const WRITE = { type: 'write-applied', version: 'v5', author: AUTHOR, isInOverlay: true, at: 0 };
const MERGED_WRITE = { ...WRITE, written: 'v6', merged: { actor: 'alice', versions: ['v1'] } };

test.each([
  [
    'a filter restriction does not replace another',
    { restriction: SECRET_NAME },
    { type: 'restricted', restriction: FILTER_REQUIRED },
    { restriction: SECRET_NAME },
  ],
  [
    'another restriction replaces a filter restriction',
    { restriction: FILTER_REQUIRED },
    { type: 'restricted', restriction: SECRET_NAME },
    { restriction: SECRET_NAME },
  ],
  [
    'a filter ends a filter restriction',
    { restriction: FILTER_REQUIRED, local: LOCALS.unscanned },
    { type: 'scanned', save: LOCALS.unscanned, decision: 'commit-only' },
    { restriction: undefined },
  ],
  [
    'the user lifts a restriction',
    { restriction: SECRET_NAME },
    { type: 'restriction-lifted' },
    { restriction: undefined },
  ],
  ['a read clears its change', { unread: UNREAD }, { type: 'read', change: UNREAD }, { unread: undefined }],
  [
    'a read does not clear a later change',
    { unread: UNREAD },
    { type: 'read', change: { ...UNREAD } },
    { unread: UNREAD },
  ],
  [
    'a later change retains the rename source',
    { unread: { ...UNREAD, from: '.env' } },
    { type: 'changed', change: UNREAD },
    { unread: { from: '.env' } },
  ],
  [
    'an overlay change retains the write-ahead record',
    { remote: { kind: 'applying' } },
    { type: 'overlay-changed' },
    { remote: { kind: 'applying' } },
  ],
  [
    'a blocked write records its obstacles',
    {},
    { type: 'write-failed', obstacles: ['a'] },
    { remote: { kind: 'blocked', obstacles: ['a'] } },
  ],
  [
    'a write is synced',
    {},
    { ...WRITE, written: 'v5' },
    { synced: buildSynced('applied', 'v5'), local: undefined },
  ],
  [
    'a write from a commit is stray',
    {},
    { ...WRITE, author: undefined, written: 'v5' },
    { synced: { status: 'stray' } },
  ],
  [
    'a merge result is scanned again',
    { local: LOCALS.sent, pending: PENDING },
    MERGED_WRITE,
    { local: { kind: 'unscanned', version: 'v6', base: 'v5' }, pending: undefined },
  ],
  [
    'a save during a write is retained',
    { local: { ...LOCALS.unscanned, version: 'v2' } },
    MERGED_WRITE,
    { local: { version: 'v2', base: 'v5' } },
  ],
  [
    'a merge into a withheld file is withheld',
    { local: LOCALS.withheld },
    MERGED_WRITE,
    { local: { kind: 'withheld', base: 'v5' } },
  ],
  [
    'a merge into a baseline is a baseline',
    { local: LOCALS.baseline },
    MERGED_WRITE,
    { local: { kind: 'baseline', base: 'v5' } },
  ],
  [
    'an acknowledgement retains the pending change',
    { local: LOCALS.sent, pending: PENDING },
    { type: 'acknowledged', version: 'v1', author: AUTHOR },
    { pending: PENDING, synced: buildSynced('applied') },
  ],
  [
    'a commit retires the synced version',
    { synced: buildSynced('applied'), pending: PENDING },
    { type: 'committed', version: 'v1' },
    { synced: buildSynced('committed'), pending: undefined },
  ],
  [
    'a commit retains later changes',
    { pending: [...PENDING, { actor: 'bob', before: 'v1', after: 'v2' }] },
    { type: 'committed', version: 'v1' },
    { pending: [{ actor: 'bob', before: 'v1', after: 'v2' }] },
  ],
  [
    'a version that left HEAD is applied again',
    { synced: buildSynced('committed') },
    { type: 'uncommitted' },
    { synced: buildSynced('applied') },
  ],
  [
    'an adopted orphan is sent and committed',
    { synced: buildSynced('applied') },
    { type: 'orphan-adopted' },
    { local: { kind: 'unsent', actor: 'bob', version: 'v1' }, pending: [{ after: 'v1' }] },
  ],
  [
    'an orphan does not replace a withheld file',
    { synced: buildSynced('applied'), local: LOCALS.withheld },
    { type: 'orphan-adopted' },
    { local: { kind: 'withheld' }, pending: undefined },
  ],
  [
    'a save is read again on the new branch',
    { local: LOCALS.sent, pending: PENDING },
    { type: 'branch-left' },
    { unread: UNREAD, pending: undefined },
  ],
  [
    'an interrupted file stays interrupted',
    { local: LOCALS.baseline },
    { type: 'baseline-found', statFingerprint: 't' },
    { local: { isInterrupted: true } },
  ],
  [
    'an unlogged backup is retained',
    { baseline: { backup: 'v1', replacedBy: 'bob' } },
    { type: 'baseline-found', statFingerprint: 't' },
    { baseline: { backup: 'v1' } },
  ],
])('%s', (_, state, event, expected) => {
  expect(reducePath(state, event)).toMatchObject(expected);
});

test('no event sequence lifts a restriction, or clears a version that was not scanned or received', () => {
  const version = fc.constantFrom('v0', 'v1', 'v2', 'v3', 'v4', 'v5', ABSENT);
  const actor = fc.constantFrom('alice', 'bob');
  const author = fc.constant(AUTHOR);
  const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined });
  const generateEvent = (type, fields) => fc.record({ type: fc.constant(type), ...fields });
  const event = fc.oneof(
    { weight: 4, arbitrary: generateEvent('saved', { actor, version, before: version, at: fc.nat(200) }) },
    {
      weight: 4,
      arbitrary: generateEvent('scanned', {
        decision: fc.constantFrom('shared', 'commit-only', 'local', FINDING),
      }),
    },
    {
      weight: 4,
      arbitrary: fc
        .constantFrom(
          'sent',
          'deferred',
          'send-retried',
          'scan-requested',
          'matches-synced',
          'baseline-found',
          'overlay-changed',
          'write-failed',
          'withdrawn',
          'orphan-adopted',
          'synced-dropped',
          'synced-retired',
          'uncommitted',
          'branch-left',
        )
        .map((type) => ({ type })),
    },
    generateEvent('withheld', { actor, reason: fc.constant(FINDING) }),
    generateEvent('restricted', { restriction: fc.constant(FILTER_REQUIRED) }),
    generateEvent('acknowledged', { version, author }),
    generateEvent('matches-head', { version }),
    generateEvent('committed', { version: optional(version) }),
    generateEvent('overlay-matched', {
      entry: optional(fc.record({ author, isOursToCommit: fc.boolean() })),
    }),
    generateEvent('write-applied', {
      version,
      author: optional(author),
      isInOverlay: fc.boolean(),
      written: optional(version),
      merged: optional(fc.record({ actor, versions: fc.array(version) })),
      at: fc.nat(200),
    }),
  );
  const property = fc.property(fc.array(event, { maxLength: 30, size: 'max' }), (events) => {
    const cleared = new Set();
    let state = { restriction: RESTRICTION };
    for (const next of events) {
      if (next.type === 'scanned' && state.local?.kind !== 'unscanned') continue;
      if (['shared', 'commit-only'].includes(next.decision)) cleared.add(state.local.version);
      if (['acknowledged', 'write-applied'].includes(next.type)) cleared.add(next.version);
      // A frozen state makes a mutation throw.
      Object.values(Object.freeze(state)).forEach(Object.freeze);
      state = reducePath(state, { ...next, save: state.local });
      const { restriction, pending, local } = state;
      const outgoing = (pending ?? []).map(({ after }) => after);
      if (SCANNED_KINDS.includes(local?.kind)) outgoing.push(local.version);
      expect(restriction).toBe(RESTRICTION);
      expect(pending?.length).not.toBe(0);
      expect(outgoing.filter((candidate) => !cleared.has(candidate))).toEqual([]);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a save that the host has, and whose record a crash lost, becomes the newest pending change', () => {
  const synced = { version: 'v2', author: { machine: 'here', actor: 'alice' }, status: 'applied' };
  const state = reducePath({ synced, pending: PENDING, local: LOCALS.baseline }, { type: 'matches-synced' });
  expect(state.pending).toEqual([...PENDING, { actor: 'alice', before: 'v1', after: 'v2' }]);
});
