import { constants } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Tree } from '../../src/fs/tree.ts';

const createDirectoryStat = (inode) => ({ inode, generation: 0, format: constants.S_IFDIR, linkCount: 2 });
const createFileStat = (inode) => ({ inode, generation: 0, format: constants.S_IFREG, linkCount: 2 });
const listener = {
  onDirectoryAttached() {},
  onDirectoryReplaced() {},
  onDirectoryRemoved() {},
  shouldRetain: () => false,
};

test('only the root remains after FORGET for every lookup', () => {
  const name = fc.constantFrom('a', 'b', 'c');
  const action = fc.constantFrom('file', 'file', 'directory', 'remove', 'move', 'exchange', 'forget');
  const step = fc.record({
    action,
    name,
    targetName: name,
    randomIndex: fc.nat(),
    inode: fc.integer({ min: 2, max: 5 }),
  });
  const property = fc.property(fc.array(step, { maxLength: 60, size: 'max' }), (steps) => {
    const tree = new Tree(createDirectoryStat(1), listener);
    const lookedUpNodes = [];
    for (const { action, name, targetName, randomIndex, inode } of steps) {
      const directories = [tree.root, ...lookedUpNodes.filter((node) => node.children && !node.detached)];
      const directory = directories[randomIndex % directories.length];
      if (action === 'file' || action === 'directory') {
        lookedUpNodes.push(
          tree.upsertNode(directory, name, (action === 'file' ? createFileStat : createDirectoryStat)(inode)),
        );
        lookedUpNodes.at(-1).lookupCount++;
      } else if (action === 'remove') tree.remove(directory, name, 'unlinked');
      else if (action === 'forget')
        lookedUpNodes.splice(randomIndex % lookedUpNodes.length, 1).forEach(({ id }) => tree.forget(id, 1));
      else if (name !== targetName) tree.move(directory, name, directory, targetName, action === 'exchange');
      for (const node of lookedUpNodes) {
        expect(tree.getNode(node.id)).toBe(node);
        if (!node.detached) expect(node.parent.children.get(node.name)).toBe(node);
      }
    }
    for (const { id } of lookedUpNodes) tree.forget(id, 1);
    expect(tree.size).toBe(1);
  });
  fc.assert(property, { seed: 11, numRuns: 300 });
});
