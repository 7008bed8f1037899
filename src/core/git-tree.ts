import type { Path } from './path.ts';

export interface TreeEntry {
  readonly mode: string;
  readonly id: string;
}

export type TreeListing = ReadonlyMap<Path, TreeEntry>;

export const TREE_MODE = '40000';
export const SUBMODULE_MODE = '160000';

/** Returns true if `entry` is a file or a symlink. */
export function isFile(entry: TreeEntry | null | undefined): entry is TreeEntry {
  return !!entry && entry.mode !== TREE_MODE && entry.mode !== SUBMODULE_MODE;
}

export function isSameEntry(a: TreeEntry | null | undefined, b: TreeEntry | null | undefined): boolean {
  return a?.id === b?.id && a?.mode === b?.mode;
}

/** Yields the entries of a raw tree object, with names as latin1. Throws if an entry is truncated. */
export function* decodeTree(bytes: Buffer, idBytes: number): Generator<[name: Path, entry: TreeEntry]> {
  for (let offset = 0; offset < bytes.length;) {
    const spaceOffset = bytes.indexOf(0x20, offset);
    const nulOffset = bytes.indexOf(0, offset);
    const endOffset = nulOffset + 1 + idBytes;
    if (spaceOffset < 0 || nulOffset < spaceOffset || endOffset > bytes.length) {
      throw new Error(`malformed tree entry at offset ${offset}`);
    }
    // Some old tools zero-padded the mode of a tree.
    const mode = bytes.toString('latin1', offset, spaceOffset).replace(/^0/, '');
    const id = bytes.toString('hex', nulOffset + 1, endOffset);
    yield [bytes.toString('latin1', spaceOffset + 1, nulOffset), { mode, id }];
    offset = endOffset;
  }
}

/** Git sorts entries bytewise, comparing a directory as if its name ended in `/`. */
export function encodeTree(listing: TreeListing): Buffer {
  const rows = [...listing].map(([name, { mode, id }]) => ({
    key: mode === TREE_MODE ? `${name}/` : name,
    text: `${mode} ${name}\0${Buffer.from(id, 'hex').toString('latin1')}`,
  }));
  rows.sort((a, b) => (a.key < b.key ? -1 : 1));
  return Buffer.from(rows.map((row) => row.text).join(''), 'latin1');
}
