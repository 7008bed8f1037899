import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mergeContent, mergeWithMarkers } from '../../src/merge/merge-content.ts';
import { formatUnifiedPatch } from '../../src/merge/patch.ts';
import { measureChangeRetention } from '../../src/merge/change-retention.ts';
import { MAX_TEXT_BYTES, MAX_TEXT_LINES } from '../../src/merge/text.ts';
import { makeRepo } from '../git/fixture.js';

/** In `text`, `|` represents a newline. */
const createFile = (text, mode = '100644') =>
  typeof text === 'string' ? { mode, bytes: Buffer.from(text.replaceAll('|', '\n'), 'latin1') } : text;
const createExecutable = (text) => createFile(text, '100755');
const createSymlink = (text) => createFile(text, '120000');

test.each([
  ['adjacent lines', 'a|b|', 'A|b|', 'a|B|', 'A|B|'],
  ['an edit and an append', 'a|', 'A|', 'a|b|', 'A|b|'],
  ['a delete beside an edit', 'a|b|c|', 'a|c|', 'a|b|C|', 'a|C|'],
  ['an edit that both made', 'a|b|c|', 'A|b|C|', 'A|B|c|', 'A|B|C|'],
  ['any bytes, and no final newline', '\xff|m|\xe9', '\xfe|m|\xe9', '\xff|m|\xe8', '\xfe|m|\xe8'],
  ['a conversion to CRLF', 'a|b|', 'a\r|b\r|', 'a|n|B|', 'a\r|n\r|B\r|'],
  ['a conversion to LF', 'a\r|b\r|', 'A\r|b\r|', 'a|b|c|', 'A|b|c|'],
  ['the exec bit of a binary', '\0a', createExecutable('\0a'), '\0b', createExecutable('\0b')],
  ['two deletes', 'a', null, null, null],
  ['the same line', 'a|', 'b|', 'c|', 'overlap'],
  ['two inserts at the same position', 'a|', 'a|b|', 'a|c|', 'overlap'],
  ['an insert into deleted lines', 'a|b|c|', 'c|', 'a|n|b|c|', 'overlap'],
  ['an insert into a rewritten block', 'a|b|', 'x|y|', 'a|n|b|', 'overlap'],
  ['an insert that would be duplicated', 'a|b|', 'a|n|b|', 'a|n|B|', 'overlap'],
  ['an append to a line that lost its terminator', 'a|b|', 'a|b', 'a|b|c|', 'overlap'],
  ['an insert before a new BOM', 'a|', '\xef\xbb\xbfa|', 'n|a|', 'overlap'],
  ['a delete and an edit', 'a|', null, 'b|', 'overlap'],
  ['two new files', null, 'a|', 'b|', 'overlap'],
  ['binaries', 'a|\0|b|', 'A|\0|b|', 'a|\0|B|', 'overlap'],
  ['symlinks', createSymlink('a|m|b'), createSymlink('A|m|b'), createSymlink('a|m|B'), 'overlap'],
])('merges %s', (_, base, theirs, ours, result) => {
  const expected = result === 'overlap' ? result : { merged: createFile(result) };
  expect(mergeContent('f', createFile(base), createFile(theirs), createFile(ours))).toEqual(expected);
  expect(mergeContent('f', createFile(base), createFile(ours), createFile(theirs))).toEqual(expected);
});

test.each(['package-lock.json', 'a/yarn.lock', 'pnpm-lock.yaml', 'go.sum'])(
  'never line-merges %s',
  (path) => {
    expect(mergeContent(path, createFile('a|m|b|'), createFile('A|m|b|'), createFile('a|m|B|'))).toBe(
      'overlap',
    );
  },
);

test('edits of different lines are all merged and retained', () => {
  const line = fc.record({
    side: fc.constantFrom('neither', 'theirs', 'ours'),
    action: fc.constantFrom('edit', 'drop'),
  });
  fc.assert(
    fc.property(fc.array(line, { maxLength: 12 }), (plan) => {
      const buildVersion = (...sides) =>
        createFile(
          plan
            .map(({ side, action }, index) =>
              !sides.includes(side) ? `old${index}|` : action === 'edit' ? `new${index}|` : '',
            )
            .join(''),
        );
      const both = buildVersion('theirs', 'ours');
      expect(mergeContent('f', buildVersion(), buildVersion('theirs'), buildVersion('ours'))).toEqual({
        merged: both,
      });
      expect(measureChangeRetention(buildVersion(), buildVersion('theirs'), both)).toBe('all');
      if (plan.some(({ side }) => side === 'theirs'))
        expect(measureChangeRetention(buildVersion(), buildVersion('theirs'), buildVersion('ours'))).toBe(
          'none',
        );
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('large edits merge, and a complete reordering overlaps', () => {
  const lines = Array.from({ length: 50_000 }, (_, index) => `line ${index}|`);
  const editLines = (interval, offset) =>
    lines.map((line, index) => (index % interval === offset ? `new ${line}` : line));
  const merge = (a, b) =>
    mergeContent('f', createFile(lines.join('')), createFile(a.join('')), createFile(b.join('')));
  const { merged } = merge(editLines(10, 0), editLines(10, 5));
  expect(merged.bytes.equals(createFile(editLines(5, 0).join('')).bytes)).toBe(true);
  expect(merge(lines.toReversed(), editLines(10, 5))).toBe('overlap');
});

test.each([
  ['bytes', `${'x'.repeat(MAX_TEXT_BYTES - 4)}|`, 'x'],
  ['lines', '|'.repeat(MAX_TEXT_LINES - 2), '|'],
])('text merges up to the limit of %s, and no further', (_, middle, excess) => {
  const sides = (text) => [`a|${text}b`, `A|${text}b`, `a|${text}B`].map((side) => createFile(side));
  const { merged } = mergeContent('f', ...sides(middle));
  expect(merged.bytes.equals(createFile(`A|${middle}B`).bytes)).toBe(true);
  const tooLong = sides(excess + middle);
  expect(mergeContent('f', ...tooLong)).toBe('overlap');
  expect(formatUnifiedPatch('f', tooLong[0], tooLong[1])).toContain('too long');
});

test('marks only the overlaps', () => {
  const mergeMarked = (...sides) =>
    mergeWithMarkers(...sides.map((side) => createFile(side)), { theirs: 'zoë', ours: 'b\nob' })?.toString();
  expect(mergeMarked('a|m|b', 'A|m|x', 'a|m|y')).toBe('A\nm\n<<<<<<< zoë\nx\n=======\ny\n>>>>>>> b ob\n');
  expect(mergeMarked('a\r|', null, 'b\r|')).toBe('<<<<<<< zoë\r\n=======\r\nb\r\n>>>>>>> b ob\r\n');
  expect(mergeMarked('a', '\0', 'b')).toBeUndefined();
});

test.each([
  ['an edit elsewhere', 'a|b|', 'A|b|', 'A|B|', 'all'],
  ['a further edit', 'x = 1|', 'x = 2|', 'x = 3|', 'all'],
  ['a reformat', 'a|z|', 'a|f("x",y)|z|', "a|f(|  'x',|  y,|);|z|", 'all'],
  ['new line endings', 'a|b|', 'A|b|', 'A\r|b\r|', 'all'],
  ['a move', 'a|b|c|', 'n|a|b|c|', 'a|b|c|n|', 'all'],
  ['a stale copy with its own edit', 'w1 0|w2 0|', 'w1 1|w2 0|', 'w1 0|w2 1|', 'none'],
  ['a stale copy with its own append', 'a|', 'a|from alice today|', 'a|bob was here|', 'none'],
  ['a stale copy of a function', 'a|', 'a|function f() {|}|', 'a|class G {|}|', 'none'],
  ['a deleted line restored', 'a|b|c|', 'a|c|', 'a|b|C|', 'none'],
  ['one of two edits reverted', 'a|m|b|', 'A|m|B|', 'A|m|b|', 'some'],
  ['a delete of the file', 'a|', 'b|', null, 'none'],
  ['a new file extended', null, 'a|', 'a|b|', 'all'],
  ['a new file replaced', null, 'a|', 'b|', 'none'],
  ['the exec bit dropped', 'a|', createExecutable('a|'), 'b|', 'none'],
  ['a third binary', '\0a', '\0b', '\0c', 'some'],
])('measures change retention after %s', (_, before, after, later, expected) => {
  expect(measureChangeRetention(createFile(before), createFile(after), createFile(later))).toBe(expected);
});

test('formats patches that `git apply` accepts', () => {
  const repo = makeRepo();
  let current = null;
  for (const next of [
    createFile('a|b|'),
    createFile('a|\xc3\xa9'),
    createExecutable('a|\xc3\xa9'),
    createExecutable('c\r|'),
    null,
  ]) {
    repo.sh('git apply --cached', Buffer.from(formatUnifiedPatch('d/odd\n\xe9', current, next)));
    const staged = repo.sh(
      `git ls-files --format='%(objectmode)'; git cat-file blob $(git ls-files --format='%(objectname)') || true; echo .`,
    );
    expect(staged).toBe(next ? `${next.mode}\n${next.bytes.toString('latin1')}.` : '.');
    current = next;
  }
  expect(formatUnifiedPatch('f', createFile('a'), createFile('a'))).toBe('');
  expect(formatUnifiedPatch('f', createFile('a'), createFile('\0'))).toBe(
    'diff --git a/f b/f\nBinary files a/f and b/f differ\n',
  );
});
