import { createSnapshot } from '../../src/core/snapshot.ts';

/** Files are lists of words, one a line. */
export function createLinesSnapshot(lines, mode = '100644') {
  return createSnapshot({ mode, bytes: Buffer.from(lines.map((line) => `${line}\n`).join('')) });
}

export function decodeText(bytes) {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('latin1');
}

export function getLines(content) {
  return content ? decodeText(content.bytes).split('\n').slice(0, -1) : [];
}

export function describeContent(content) {
  return content
    ? `[${getLines(content)
        .map((line) => line.slice(0, 12))
        .join(' ')}]`
    : 'absent';
}
