import { createHash } from 'node:crypto';
import git, { type PromiseFsClient } from 'isomorphic-git';
import { decodeTree, type TreeEntry } from '../core/git-tree.ts';

const GIT_DIRECTORY = '/repo';
const PACK_PATH = 'objects/pack/incoming.pack';
const EMPTY_TREE_ID = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';
const ID_BYTES = 20;
const OBJECT_COUNT_OFFSET = 8;

export interface PackReader {
  has(id: string): boolean;
  readCommit(id: string): Promise<{ tree: string; parent: string[] }>;
  /** Returns the entries keyed by latin1 name. */
  readTree(id: string): Promise<Map<string, TreeEntry>>;
}

/** Indexes a pack in an in-memory filesystem. Throws if it is corrupt or thin. */
export async function readPack(bytes: Uint8Array): Promise<PackReader> {
  const pack = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const checksum = createHash('sha1').update(pack.subarray(0, -ID_BYTES)).digest();
  if (!checksum.equals(pack.subarray(-ID_BYTES))) throw new Error('checksum mismatch');
  const store = {
    fs: createMemoryFs(new Map([[`${GIT_DIRECTORY}/${PACK_PATH}`, pack]])),
    gitdir: GIT_DIRECTORY,
    cache: {},
  };
  const ids = new Set((await git.indexPack({ ...store, dir: GIT_DIRECTORY, filepath: PACK_PATH })).oids);
  if (ids.size !== pack.readUInt32BE(OBJECT_COUNT_OFFSET)) throw new Error('delta base objects are missing');
  return {
    has: (id) => ids.has(id),
    readCommit: async (oid) => (await git.readCommit({ ...store, oid })).commit,
    async readTree(oid) {
      if (oid === EMPTY_TREE_ID) return new Map();
      const { type, object } = await git.readObject({ ...store, oid, format: 'content' });
      if (type !== 'tree') throw new Error(`${oid} is not a tree`);
      return decodeUntrustedTree(Buffer.from(object as Uint8Array));
    },
  };
}

/** Does not use isomorphic-git's tree parser, which corrupts non-UTF-8 names. */
function decodeUntrustedTree(bytes: Buffer): Map<string, TreeEntry> {
  const entries = new Map<string, TreeEntry>();
  for (const [name, entry] of decodeTree(bytes, ID_BYTES)) {
    if (name.includes('/') || entries.has(name))
      throw new Error('a tree entry name is duplicated or contains "/"');
    entries.set(name, entry);
  }
  return entries;
}

function createMemoryFs(files: Map<string, Uint8Array>): PromiseFsClient {
  const rejectNotFound = (): Promise<never> =>
    Promise.reject(Object.assign(new Error('No such file'), { code: 'ENOENT' }));
  const listNames = (directory: string): string[] =>
    [...files.keys()]
      .filter((file) => file.startsWith(`${directory}/`))
      .map((file) => file.slice(directory.length + 1));
  const stat = async (path: string): Promise<object> =>
    files.has(path) || listNames(path).length > 0
      ? { isFile: () => files.has(path), isDirectory: () => !files.has(path), size: files.get(path)?.length }
      : rejectNotFound();
  return {
    promises: {
      readFile: async (path: string) => files.get(path) ?? rejectNotFound(),
      writeFile: async (path: string, content: Uint8Array) => void files.set(path, content),
      readdir: async (directory: string) => listNames(directory),
      stat,
      lstat: stat,
      unlink: rejectNotFound,
      mkdir: rejectNotFound,
      rmdir: rejectNotFound,
      readlink: rejectNotFound,
      symlink: rejectNotFound,
    },
  };
}
