import { pathsOverlap } from '../../src/core/path.ts';
import { ABSENT_SNAPSHOT, createSnapshot } from '../../src/core/snapshot.ts';
import { mergeContent } from '../../src/merge/merge-content.ts';
import { decodeText } from './text.js';

const EMPTY = new Map();

export function diffTrees(a, b) {
  return [...new Set([...a.keys(), ...b.keys()])]
    .filter((path) => a.get(path)?.version !== b.get(path)?.version)
    .sort();
}

/** As in Git's index, a new file replaces any entry at an ancestor or descendant path. */
export function copyFilesToTree(tree, paths, source) {
  const next = new Map(tree);
  for (const path of paths) {
    next.delete(path);
    if (!source.has(path)) continue;
    for (const other of next.keys()) if (pathsOverlap(other, path)) next.delete(other);
    next.set(path, source.get(path));
  }
  return next;
}

export function mergeTrees(base, ours, theirs) {
  const tree = new Map(ours);
  const conflicts = [];
  const deletesFirst = diffTrees(base, theirs).sort((a, b) => theirs.has(a) - theirs.has(b));
  for (const path of deletesFirst) {
    const result = mergeContent(
      path,
      ...[base, ours, theirs].map((side) => (side.get(path) ?? ABSENT_SNAPSHOT).content),
    );
    const isBlocked =
      result.merged && [...tree.keys()].some((other) => other !== path && pathsOverlap(other, path));
    if (result === 'overlap' || isBlocked) conflicts.push(path);
    else if (result.merged) tree.set(path, createSnapshot(result.merged));
    else tree.delete(path);
  }
  return { tree, conflicts };
}

/** All commits of a run, oldest first. A repo or a pack holds a subset of their ids. */
export class CommitGraph extends Map {
  add(tree, parents, message) {
    const id = String(this.size).padStart(4, '0').padEnd(40, 'c');
    const reachableIds = new Set([...parents.flatMap((parent) => [...this.get(parent).reachableIds]), id]);
    this.set(id, { id, tree, parents, message, reachableIds });
    return id;
  }

  getTree(id) {
    return id === null ? EMPTY : this.get(id).tree;
  }

  /** Returns the commits reachable from `to` but not from `excluded`. */
  listRange(excluded, to) {
    return [...this.get(to).reachableIds]
      .filter((id) => !excluded.some((other) => this.get(other).reachableIds.has(id)))
      .sort();
  }

  encodePack(ids) {
    return Buffer.from(ids.join(' '));
  }

  decodePack(pack) {
    return decodeText(pack).split(' ').filter(Boolean);
  }
}
