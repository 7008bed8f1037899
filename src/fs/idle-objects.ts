import type { Filesystem } from './filesystem.ts';
import { Directory, type Node } from './node.ts';

const LOOSE_OBJECT_DIRECTORY = /^[0-9a-f]{2}$/;
/** Each drop costs a system call, during which no request is served. */
const MAX_DROPS_PER_CALL = 2000;

/**
 * Drops the nodes of loose Git objects that have not been opened since the last call. Every commit adds some, and
 * the kernel sends FORGET only under memory pressure. A later use gets ESTALE, which triggers a new lookup.
 */
export function dropIdleObjects({ tree, reply }: Filesystem): void {
  const objects = getChildren(getChildren(tree.root).get('.git')).get('objects');
  let idleCount = 0;
  for (const [name, directory] of getChildren(objects)) {
    if (!LOOSE_OBJECT_DIRECTORY.test(name)) continue;
    for (const node of getChildren(directory).values()) {
      const isIdle = !node.wasOpened && !node.fds && !(node instanceof Directory);
      node.wasOpened = false;
      if (!isIdle || ++idleCount > MAX_DROPS_PER_CALL) continue;
      reply.invalidateAttributes(node.id);
      tree.forget(node.id, node.lookupCount);
    }
  }
}

function getChildren(node: Node | undefined): ReadonlyMap<string, Node> {
  return node instanceof Directory ? node.children : new Map();
}
