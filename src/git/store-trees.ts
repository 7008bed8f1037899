import { createHash } from 'node:crypto';
import { constants, deflateSync } from 'node:zlib';
import type { Worktree } from './worktree.ts';

const PACK_VERSION = 2;
const TREE_TYPE = 2;

/** Writes `trees` as a pack, the only format in which Git accepts multiple raw objects on stdin. */
export async function storeTrees({ git, objectFormat }: Worktree, trees: readonly Buffer[]): Promise<void> {
  const header = Buffer.alloc(12, 'PACK');
  header.writeUInt32BE(PACK_VERSION, 4);
  header.writeUInt32BE(trees.length, 8);
  const objects = trees.flatMap((tree) => [
    encodeObjectHeader(tree.length),
    deflateSync(tree, { level: constants.Z_NO_COMPRESSION }),
  ]);
  const body = Buffer.concat([header, ...objects]);
  const input = Buffer.concat([body, createHash(objectFormat).update(body).digest()]);
  await git.run(['unpack-objects', '-q'], { input });
}

/** Encodes the type and 4 bits of `size`, then 7 bits per byte. The high bit is the continuation flag. */
function encodeObjectHeader(size: number): Buffer {
  const bytes = [(TREE_TYPE << 4) | (size & 0xf)];
  for (let rest = size >>> 4; rest > 0; rest >>>= 7) bytes.push(rest & 0x7f);
  return Buffer.from(bytes.map((byte, index) => (index < bytes.length - 1 ? byte | 0x80 : byte)));
}
