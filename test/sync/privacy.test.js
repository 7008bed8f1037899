import { expect, test } from 'vitest';
import { REDACTED_VERSION } from '../../src/core/version.ts';
import { toPublicEvent } from '../../src/sync/privacy/public-event.ts';
import { extractSecretFragments, listSignificantLines } from '../../src/sync/privacy/secret-lines.ts';

const CLEARANCE = {
  isNameCleared: (path) => path !== 'private',
  isVersionCleared: (_, version) => version !== 'secret',
  isFiltered: (path) => path === 'filtered',
};
const buildChange = (path, before, after) => ({ path, before, after });

test.each([
  ['a withheld event', { kind: 'withheld' }, []],
  ['a problem', { kind: 'problem' }, []],
  ['a rewrite', { kind: 'rewrite' }, []],
  ['an event that mentions a private path', { kind: 'conflict' }, ['a', 'private']],
  ['a change of a private path', { kind: 'save', changes: [buildChange('private', 'v0', 'v1')] }, []],
  [
    'a change to a version that is not cleared',
    { kind: 'save', changes: [buildChange('a', 'v0', 'v1'), buildChange('b', 'v0', 'secret')] },
    [],
  ],
])('%s has no public form', (_, event, mentioned) => {
  expect(toPublicEvent(event, mentioned, CLEARANCE)).toBeUndefined();
});

test.each([
  ['cleared versions', buildChange('a', 'v0', 'v1'), buildChange('a', 'v0', 'v1')],
  ['a previous version that is not cleared', buildChange('a', 'secret', 'v1'), buildChange('a', null, 'v1')],
  ['a filtered file', buildChange('filtered', 'v0', 'v1'), buildChange('filtered', null, REDACTED_VERSION)],
])('a change with %s discloses only cleared hashes', (_, change, expected) => {
  const event = { kind: 'save', text: 'saved', changes: [Object.freeze(change)] };
  expect(toPublicEvent(event, [], CLEARANCE)).toEqual({ ...event, changes: [expected] });
});

test('listSignificantLines omits a byte order mark, comments and blank lines', () => {
  expect(listSignificantLines(Buffer.from('\ufeffA=1\r\n\n  # B=2\n  C=3 '))).toEqual(['A=1', 'C=3']);
});

test.each([
  ['API_KEY=a1b2c3d4e5f6', 'a1b2c3d4e5f6'],
  ['export TOKEN="a1b2c3d4e5f6"', 'a1b2c3d4e5f6'],
  ['"secret": "a1b2c3d4e5f6",', 'a1b2c3d4e5f6'],
  ['DB_PASSWORD=hunter2', 'DB_PASSWORD=hunter2'],
  ['machine example.com login me password hunter2', 'machine example.com login me password hunter2'],
  ['db:5432:app:me:hunter2', 'db:5432:app:me:hunter2'],
])('the line %j is recognised by %j', (line, fragment) => {
  expect(extractSecretFragments(line)).toEqual([fragment]);
});

test.each([
  'NODE_ENV=production',
  'PUBLIC_KEY=a1b2c3d4e5f6',
  'TOKEN=',
  'TOKEN=${OTHER}',
  'PASSWORD=changeme',
  'API_KEY=your_key_here',
  'AUTH=true',
])('the line %j has no secret fragment', (line) => expect(extractSecretFragments(line)).toEqual([]));
