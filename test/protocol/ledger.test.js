import { expect, test } from 'vitest';
import { MAX_TEXT_CHARS } from '../../src/core/limits.ts';
import { eraseFreeText, listFreeTexts, updateOpenNotes } from '../../src/protocol/ledger.ts';

test.each([
  [{ kind: 'commit', text: 'committed abc1234: subject', intent: 'intent' }, ['subject', 'intent']],
  [{ kind: 'commit', text: 'committed abc1234: fix: a bug', intent: '' }, ['fix: a bug']],
  [{ kind: 'save', text: 'saved a.txt', intent: 'intent' }, ['intent']],
  [{ kind: 'note', text: 'committed abc1234: subject' }, ['committed abc1234: subject']],
])('the free text of %j is %j', (event, expected) => {
  expect(listFreeTexts(event)).toEqual(expected);
});

test.each([
  ['key', 'a key, a key', 'a [purged], a [purged]'],
  ['say "hi"\n', `claimed a: ${JSON.stringify('say "hi"\n')}`, 'claimed a: "[purged]"'],
  ['a.*($&\\', 'abc a.*($&\\', 'abc [purged]'],
  ['urge', 'urge [purged]', '[purged] [purged]'],
  ['[purged] key', 'a [purged] key', 'a [purged]'],
])('erasing %j from %j gives %j, and is idempotent', (freeText, text, expected) => {
  const erased = eraseFreeText({ id: 'a', text, intent: text }, freeText);
  expect(erased).toEqual({ id: 'a', text: expected, intent: expected });
  expect(eraseFreeText(erased, freeText)).toBe(erased);
});

test.each(['', '[purged]', 'absent'])('erasing %j returns the same event', (freeText) => {
  const event = { text: 'a [purged]' };
  expect(eraseFreeText(event, freeText)).toBe(event);
});

test('erased text stays within MAX_TEXT_CHARS', () => {
  expect(eraseFreeText({ text: 'x'.repeat(MAX_TEXT_CHARS) }, 'x').text).toHaveLength(MAX_TEXT_CHARS);
});

test.each([
  [{ kind: 'withdrawal', withdraws: 'a' }, []],
  [{ kind: 'purge', purgesEvent: 'a' }, []],
  [{ kind: 'purge' }, ['a']],
  [{ kind: 'question', id: 'b' }, ['a', 'b']],
])('after %j, the open notes are %j', (event, expected) => {
  const openNotes = new Map([['a', {}]]);
  updateOpenNotes(openNotes, event);
  expect([...openNotes.keys()]).toEqual(expected);
});
