import { expect, test } from 'vitest';
import { getGitEffect } from '../../src/git/command-effect.ts';

const aliases = {
  co: 'checkout',
  nuke: 'wipe -q',
  wipe: "reset '--hard'",
  loop: 'loop',
  sh: '!git stash',
  status: 'stash',
};
const CASES = {
  reading: `status, diff --stat, fetch, gc, stash list, stash create, stash store x, stash drop, stash -h, bisect log,
    sparse-checkout list, branch new, symbolic-ref -q HEAD, --version, --help stash, -C stash log, loop, sh, constructor, -C`,
  mutating: `commit -m stash, add ., restore a.txt, checkout -- gone, checkout a.txt, co a.txt, checkout ., checkout *.js,
    checkout main gone, checkout -p main, rm a.txt, mv a b, clean -fd, apply p, reset, reset --soft HEAD~,
    reset -- --hard, read-tree HEAD, branch -M new, symbolic-ref HEAD refs/heads/x`,
  'whole-tree': `stash, stash -u, stash pop, -C . -c a.b=c --no-pager stash, --git-dir .git merge x, reset --hard, reset --har,
    reset --keep x, pull, rebase x, revert x, cherry-pick x, am p, bisect good, read-tree -mu x, sparse-checkout set x,
    checkout -f, checkout -f HEAD, nuke, NUKE, -c alias.x=stash x`,
  switch: `switch x, checkout main, co main, checkout -, checkout -b new, checkout -qb a.txt, checkout --orphan x,
    checkout a.txt --, checkout --conflict diff3 main, checkout @{-1}, stash branch x`,
};

test.each(Object.entries(CASES))('%s commands', (effect, list) => {
  const getEffect = (line) => getGitEffect(['git', ...line.split(' ')], aliases, (word) => word === 'a.txt');
  expect(list.split(/,\s+/).filter((line) => getEffect(line) !== effect)).toEqual([]);
});

test('a command may be named by its program', () => {
  expect(getGitEffect(['/usr/lib/git-core/git-stash', 'pop'], {})).toBe('whole-tree');
});
