import { isWithin } from '../../src/core/path.ts';
import { createSnapshot } from '../../src/core/snapshot.ts';
import { diffTrees, mergeTrees, copyFilesToTree } from './commit-graph.js';
import { isIgnored } from './disk.js';

export const MAIN_BRANCH = 'main';

/** A synchronous in-memory Repo with no upstream. */
export class MemoryRepo {
  operation = null;
  /** Null if HEAD is detached. */
  branch = MAIN_BRANCH;
  /** The heads of the branches that are not checked out. */
  branches = new Map();
  /** The index entries that differ from HEAD. An undefined snapshot is a staged delete. */
  staged = new Map();
  stashes = [];
  /** Commits that are kept reachable off the branch. */
  retainedCommits = new Set();
  #commits;
  #disk;
  #known;
  #filtered;

  constructor(commits, disk, head, filtered) {
    this.#filtered = filtered;
    this.#commits = commits;
    this.#disk = disk;
    this.#known = new Set([head]);
    this.head = head;
  }

  getHeadState() {
    return { branch: this.branch, head: this.head, operation: this.operation };
  }

  isBusy() {
    return false;
  }

  listTrackedPaths() {
    const tree = this.getTree(this.head);
    const added = [...this.staged].flatMap(([path, snapshot]) => (snapshot && !tree.has(path) ? [path] : []));
    return { files: [...tree.keys(), ...added], added, moved: [], released: [], submodules: [] };
  }

  listDirtyPaths(scope = ['']) {
    const modified = diffTrees(this.getTree(this.head), this.#disk.files);
    return [...new Set([...modified, ...this.staged.keys()])].filter(
      (path) => !isIgnored(path) && scope.some((directory) => isWithin(path, directory)),
    );
  }

  writeIndexTree() {
    const entries = new Map([...this.staged].filter(([, snapshot]) => snapshot));
    return this.#commitFiles(this.head, [...this.staged.keys()], entries, 'Index') ?? this.head;
  }

  checkout(commit, paths) {
    return paths.map((path) => this.getTree(commit).get(path)?.content ?? null);
  }

  findMissingFilterPaths() {
    return [];
  }

  getRedactingFilters(paths) {
    const filtered = paths.filter((path) => this.#filtered.includes(path));
    return new Map(filtered.map((path) => [path, { name: 'crypt', isConfigured: true }]));
  }

  listRedactedFiles() {
    return this.#filtered.filter((path) => this.getTree(this.head).has(path));
  }

  findPathsInCommit(commit, paths) {
    return new Set(paths.filter((path) => this.getTree(commit).has(path)));
  }

  diff(from, to) {
    return diffTrees(this.getTree(from), this.getTree(to));
  }

  findSkipWorktreePaths() {
    return [];
  }

  findSparseExcluded() {
    return [];
  }

  prewriteBlob() {}

  runCleanFilter() {}

  listBranches() {
    return [...this.branches.keys(), ...(this.branch ? [this.branch] : [])];
  }

  switchBranch(branch, head) {
    if (this.branch) this.branches.set(this.branch, this.head);
    this.branches.delete(branch);
    [this.branch, this.head] = [branch, head];
  }

  /** `buildCommit`, after each `load` has resolved. An undefined `content` is read from the disk. */
  commitContents(parent, files, message) {
    const source = new Map();
    for (const { path, content = this.#disk.capture(path).content } of files)
      if (content) source.set(path, createSnapshot(content));
    return this.#commitFiles(
      parent,
      files.map(({ path }) => path),
      source,
      message,
    );
  }

  isAncestor(ancestor, descendant) {
    return this.#read(descendant).reachableIds.has(this.#read(ancestor).id);
  }

  moveHead(branch, from, to, alsoReset = []) {
    if (this.branch !== branch || this.head !== from) return false;
    if (this.staged.size > 0)
      for (const path of [...this.diff(from, to), ...alsoReset]) this.staged.delete(path);
    this.head = this.#read(to).id;
    return true;
  }

  hasCommit(commit) {
    return this.#known.has(commit) && [...this.#read(commit).reachableIds].every((id) => this.#known.has(id));
  }

  findMergeBase(a, b) {
    const { reachableIds } = this.#read(b);
    return (
      [...this.#read(a).reachableIds]
        .filter((id) => reachableIds.has(id))
        .sort()
        .at(-1) ?? null
    );
  }

  listRootCommits(commit) {
    return [...this.#read(commit).reachableIds].filter((id) => this.#read(id).parents.length === 0);
  }

  listCommits(exclude, to, limit = Infinity) {
    return this.listUnpushedCommits(to, limit, exclude ? [this.#read(exclude).id] : []);
  }

  listUnpushedCommits(to, limit, excluded = []) {
    const ids = this.#commits.listRange(
      excluded.filter((id) => this.#known.has(id)),
      this.#read(to).id,
    );
    return ids.slice(-limit).map((id) => {
      const { parents, message } = this.#read(id);
      const actors = [...message.matchAll(/^Hive-Actor: (.*)$/gm)].map(([, actor]) => actor);
      const paths = parents.length > 1 ? [] : this.diff(parents[0] ?? null, id);
      return { id, parents, subject: message.split('\n')[0], actors, paths };
    });
  }

  merge({ base, ours, theirs, parents, describe }) {
    const { tree, conflicts } = mergeTrees(...[base, ours, theirs].map((id) => this.getTree(id)));
    const commit = this.commit(tree, parents, describe.message ?? this.#read(describe.like).message);
    return { commit, conflicts, changed: this.diff(ours, commit) };
  }

  pickPaths(parent, source, paths, message) {
    return this.#commitFiles(parent, paths, this.getTree(source), message);
  }

  retainCommit(commit) {
    this.retainedCommits.add(commit);
  }

  readCommitMessages(commits) {
    return commits.map((id) => this.#read(id).message);
  }

  hasStash() {
    return this.stashes.length > 0;
  }

  readAddedFiles(commits) {
    return commits.flatMap(({ id, parents, paths }) =>
      [...this.findPathsInCommit(id, paths)].map((path) => ({
        commit: id,
        path,
        bytes: this.checkout(id, [path])[0].bytes,
        previous: this.checkout(parents[0] ?? null, [path])[0]?.bytes ?? null,
      })),
    );
  }

  pack(to, haves, comparedTo) {
    const ids = this.#commits.listRange(
      haves.filter((id) => this.hasCommit(id)),
      this.#read(to).id,
    );
    return this.#commits.encodePack(comparedTo ? [...ids, to, comparedTo] : ids);
  }

  unpack(pack) {
    for (const id of this.#commits.decodePack(pack)) this.#known.add(id);
  }

  getUpstream() {
    return null;
  }

  getTree(commit) {
    return this.#commits.getTree(commit && this.#read(commit).id);
  }

  commit(tree, parents, message) {
    const id = this.#commits.add(tree, parents, message);
    this.#known.add(id);
    return id;
  }

  #commitFiles(parent, paths, source, message) {
    const tree = copyFilesToTree(this.getTree(parent), paths, source);
    return diffTrees(this.getTree(parent), tree).length > 0 ? this.commit(tree, [parent], message) : null;
  }

  #read(id) {
    if (!this.#known.has(id)) throw new Error(`This repo has no commit ${id}`);
    return this.#commits.get(id);
  }
}
