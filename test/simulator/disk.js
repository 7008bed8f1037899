import { getAncestors } from '../../src/core/ancestors.ts';
import { isWithin, pathsOverlap } from '../../src/core/path.ts';
import { ABSENT_SNAPSHOT, createSnapshot } from '../../src/core/snapshot.ts';
import { isSecretPath } from '../../src/paths/names.ts';

export function isIgnored(path) {
  return path.endsWith('.tmp') || path.startsWith('ignored') || isWithin(path, '.git');
}

/** A worktree, and the guard's Disk. Directories exist only through their files. */
export class MemoryDisk {
  files;
  #writeSequences = new Map();
  #writes = 0;

  constructor(tree) {
    this.files = new Map(tree);
  }

  capture(path) {
    return this.files.get(path) ?? ABSENT_SNAPSHOT;
  }

  stat(path) {
    const size = this.files.get(path)?.content.bytes.length;
    return size === undefined ? null : { size, fingerprint: `0 ${size} ${this.#writeSequences.get(path)}` };
  }

  listFilesWithin(root, shouldSkipDirectory = () => false) {
    const isSkipped = (directory) => isWithin(directory, root) && shouldSkipDirectory(directory);
    return [...this.files.keys()].filter(
      (path) => isWithin(path, root) && !['', ...getAncestors(path)].some(isSkipped),
    );
  }

  listIgnored() {
    return [...this.files.keys()].filter(isIgnored);
  }

  canCreateFile(path) {
    return ![...this.files.keys()].some((other) => other !== path && pathsOverlap(other, path));
  }

  stage(content) {
    return content;
  }

  put(path, content) {
    if (content && !this.canCreateFile(path)) return false;
    if (content) this.files.set(path, createSnapshot(content));
    else this.files.delete(path);
    this.#writeSequences.set(path, ++this.#writes);
    return true;
  }
}

/** A Classifier with fixed ignore rules. */
export class SimpleClassifier {
  #tracked = new Set();

  setTracked({ files }) {
    this.#tracked = new Set(files);
  }

  track(path, tracked) {
    this.#tracked[tracked ? 'add' : 'delete'](path);
  }

  isTracked(path) {
    return this.#tracked.has(path);
  }

  getPathClass(path) {
    if (this.#tracked.has(path)) return 'shared';
    return isIgnored(path) ? 'local' : isSecretPath(path) ? 'secret' : 'shared';
  }

  isLocalDirectory(directory) {
    return isIgnored(directory);
  }

  recordChange() {}

  pin() {}
}
