import type { Path } from '../core/path.ts';
import { ERRNO, getErrnoError } from './kernel/errno.ts';
import { S_IFDIR } from './kernel/libc.ts';
import { ROOT_ID } from './kernel/protocol.ts';
import type { Stat } from './kernel/stat.ts';
import { Directory, Node } from './node.ts';

export interface TreeListener {
  /** Called when `directory` is added to the tree or moved. */
  onDirectoryAttached(directory: Directory): void;
  /** Called when the backing directory of the node has been replaced by another. */
  onDirectoryReplaced(directory: Directory): void;
  onDirectoryRemoved(directory: Directory): void;
  /** Returns whether to keep `directory` when its lookup count is 0. */
  shouldRetain(directory: Directory): boolean;
}

/** Indexes nodes by id, name and inode number. Performs no I/O. */
export class Tree {
  readonly root: Directory;
  private readonly nodesById = new Map<number, Node>();
  private readonly filesByInode = new Map<number, Node>();
  private lastId: number = ROOT_ID;

  constructor(
    rootStat: Stat,
    private readonly listener: TreeListener,
  ) {
    this.root = new Directory(ROOT_ID, undefined!, '', rootStat);
    this.root.parent = this.root;
    this.root.lookupCount = 1;
    this.nodesById.set(ROOT_ID, this.root);
  }

  get size(): number {
    return this.nodesById.size;
  }

  allocateId(): number {
    return ++this.lastId;
  }

  /** Throws ESTALE for an unknown `id`, which makes the kernel repeat the lookup. */
  getNode(id: number): Node {
    const node = this.nodesById.get(id);
    if (!node) throw getErrnoError(ERRNO.ESTALE);
    return node;
  }

  getDirectory(id: number): Directory {
    const node = this.getNode(id);
    if (node.detached || !(node instanceof Directory)) throw getErrnoError(ERRNO.ESTALE);
    return node;
  }

  /** Returns the node for `name` in `parent`, creating or replacing it unless it matches `stat`. */
  upsertNode(parent: Directory, name: Path, stat: Stat): Node {
    const existing = parent.children.get(name);
    if (existing?.matchesStat(stat)) return existing;
    if (existing instanceof Directory && stat.format === S_IFDIR) {
      existing.inode = stat.inode;
      existing.generation = stat.generation;
      this.listener.onDirectoryReplaced(existing);
      return existing;
    }
    if (existing) this.remove(parent, name, 'replaced');
    const linked = stat.linkCount > 1 ? this.filesByInode.get(stat.inode) : undefined;
    const node = linked?.matchesStat(stat) ? linked : this.createNode(parent, name, stat);
    this.attach(parent, name, node, node === linked);
    return node;
  }

  remove(parent: Directory, name: Path, reason: NonNullable<Node['detached']>): void {
    const node = this.detach(parent, name);
    if (!node?.detached) return;
    node.detached = reason;
    if (node instanceof Directory) {
      for (const child of node.children.keys()) this.remove(node, child, reason);
      this.listener.onDirectoryRemoved(node);
    } else if (this.filesByInode.get(node.inode) === node) this.filesByInode.delete(node.inode);
    if (node.lookupCount === 0) this.nodesById.delete(node.id);
  }

  move(from: Directory, fromName: Path, to: Directory, toName: Path, exchange: boolean): void {
    if (!exchange) this.remove(to, toName, 'unlinked');
    const moved = this.detach(from, fromName);
    const displaced = this.detach(to, toName);
    if (moved) this.attach(to, toName, moved, !moved.detached);
    if (displaced) this.attach(from, fromName, displaced, !displaced.detached);
  }

  forget(id: number, lookupCount: number): void {
    const node = this.nodesById.get(id);
    if (!node) return;
    node.lookupCount -= lookupCount;
    this.prune(node);
  }

  private prune(node: Node): void {
    if (node.lookupCount > 0 || node === this.root) return;
    if (node.detached) return void this.nodesById.delete(node.id);
    if (node instanceof Directory && (node.children.size > 0 || this.listener.shouldRetain(node))) return;
    while (!node.detached) {
      const { parent } = node;
      this.remove(parent, node.name, 'unlinked');
      this.prune(parent);
    }
  }

  private createNode(parent: Directory, name: Path, stat: Stat): Node {
    const isDirectory = stat.format === S_IFDIR;
    const node = new (isDirectory ? Directory : Node)(this.allocateId(), parent, name, stat);
    this.nodesById.set(node.id, node);
    if (!isDirectory) this.filesByInode.set(node.inode, node);
    return node;
  }

  private attach(parent: Directory, name: Path, node: Node, asAlias: boolean): void {
    parent.children.set(name, node);
    if (asAlias) return void (node.aliases ??= []).push({ parent, name });
    node.parent = parent;
    node.name = name;
    node.detached = undefined;
    if (node instanceof Directory) this.listener.onDirectoryAttached(node);
  }

  /** Removes one directory entry, and sets `detached` on its node if that was the last link. */
  private detach(parent: Directory, name: Path): Node | undefined {
    const node = parent.children.get(name);
    if (!node) return undefined;
    parent.children.delete(name);
    if (node.parent === parent && node.name === name) Object.assign(node, node.aliases?.pop() ?? UNLINKED);
    else node.aliases = node.aliases?.filter((alias) => alias.parent !== parent || alias.name !== name);
    return node;
  }
}

const UNLINKED = { detached: 'unlinked' } as const;
