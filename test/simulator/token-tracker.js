import { isIgnored } from './disk.js';

export function findTokens(text) {
  return text.match(/\bt\d+_/g) ?? [];
}

/** Each edit adds a token: a line that is unique in the run. Tracks the state of each. */
export class TokenTracker {
  /** The first author of each token in a finished save. */
  authors = new Map();
  /** Removed by an actor that had read or written it. */
  intentionallyRemoved = new Set();
  /** Removed by a save that never read the file. */
  overwritten = new Set();
  /** Removed by a save that was built on an older read, and was neither merged nor refused. */
  staleOverwritten = new Set();
  /** Tokens that were sent to the host. */
  shared = new Set();
  /** A user chose one of two diverged histories, which discards the other's changes. */
  wasHistoryChosen = false;
  /** Lines that a finished save deleted intentionally, each with its path. */
  dropped = [];
  /** After the host is erased, only Git's history records which versions derive from these tokens. */
  savedBeforeHostErase = new Set();
  /** Lines that a Git checkout or an undo put back. */
  restored = new Set();
  #count = 0;

  next() {
    return `t${++this.#count}_`;
  }

  recordSave(author, path, lines) {
    if (isIgnored(path)) return;
    for (const token of findTokens(lines.join()))
      if (!this.authors.has(token)) this.authors.set(token, author);
  }

  /** A read-modify-write may remove only `readLines` and its author's own tokens. */
  recordReplacement(author, before, after, readLines, isReadModifyWrite) {
    for (const token of before.filter((line) => !after.includes(line))) {
      if (readLines.has(token) || this.authors.get(token) === author) this.intentionallyRemoved.add(token);
      else (isReadModifyWrite ? this.staleOverwritten : this.overwritten).add(token);
    }
  }

  recordRestored(before, after) {
    for (const line of after) if (!before.includes(line)) this.restored.add(line);
  }

  recordHostErase() {
    this.savedBeforeHostErase = new Set(this.authors.keys());
  }

  recordIntentionalRemoval(lines) {
    for (const line of lines) this.intentionallyRemoved.add(line);
  }
}
