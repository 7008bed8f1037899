import {
  createScanner,
  findNodeAtLocation,
  getNodeValue,
  parseTree,
  type Node,
  type ParseError,
} from 'jsonc-parser';
import { UserError } from '../../core/errors.ts';
import { detectNewline } from './newline.ts';

// jsonc-parser's own `modify` reformats the lines around an edit and drops comments beside a removal.

type JsonPath = readonly (string | number)[];

export function getJsonValue(text: string, path: JsonPath): unknown {
  const node = findNode(text, path);
  return node && getNodeValue(node);
}

/** Inserts a missing property, or appends to an array if `path` ends in -1. Creates missing parents. */
export function insertJsonValue(text: string, path: JsonPath, value: unknown): string {
  const [parentPath, key] = [path.slice(0, -1), path.at(-1)!];
  const parent = findNode(text, parentPath);
  if (!parent) return insertJsonValue(text, parentPath, key === -1 ? [value] : { [key]: value });
  if (parent.type !== (key === -1 ? 'array' : 'object')) {
    throw new UserError(`"${parentPath.join('.')}" should be ${key === -1 ? 'a list' : 'an object'}`);
  }
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const newline = (depth: number): string => detectNewline(text) + indent.repeat(depth);
  const entry = `\n${key === -1 ? '' : `${JSON.stringify(key)}: `}${JSON.stringify(value, null, indent)}`;
  const closingOffset = getEndOffset(parent) - 1;
  const insertOffset = text.slice(0, closingOffset).replace(/(?<![ \t\r\n])[ \t\r\n]+$/, '').length;
  const last = parent.children?.at(-1);
  const hasComma = last && findCommaAfter(text, last) !== undefined;
  const closing =
    last || text.slice(insertOffset, closingOffset).includes('\n') ? '' : newline(parentPath.length);
  const added = spliceText(
    text,
    insertOffset,
    insertOffset,
    entry.replaceAll('\n', newline(path.length)) + (hasComma ? ',' : '') + closing,
  );
  return last && !hasComma ? spliceText(added, getEndOffset(last), getEndOffset(last), ',') : added;
}

/** Reverses `insertJsonValue`, and removes the parents that become empty. */
export function removeJsonValue(text: string, path: JsonPath): string {
  const value = findNode(text, path);
  if (!value?.parent) return text;
  const node = value.parent.type === 'property' ? value.parent : value;
  const siblings = node.parent!.children!;
  const previous = siblings[siblings.indexOf(node) - 1];
  const comma = findCommaAfter(text, node) ?? (previous && findCommaAfter(text, previous));
  const before = text.slice(0, node.offset).replace(/(?<![ \t\r\n])[ \t\r\n]+$/, '');
  // The line break stays if it ends a comment and more follows on this line.
  const endsComment = /\/\/[^\n"]*$/.test(before) && !/^,?\r?\n/.test(text.slice(getEndOffset(node)));
  const ranges = [
    [endsComment ? node.offset : before.length, getEndOffset(node)],
    ...(comma ? [[comma, comma + 1]] : []),
  ];
  const rest = ranges
    .sort((a, b) => b[0]! - a[0]!)
    .reduce((edited, [from, to]) => spliceText(edited, from!, to!, ''), text);
  const parent = findNode(rest, path.slice(0, -1))!;
  return /^.\s*.$/.test(rest.slice(parent.offset, getEndOffset(parent)))
    ? removeJsonValue(rest, path.slice(0, -1))
    : rest;
}

function findNode(text: string, path: JsonPath): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  if (errors[0] || root?.type !== 'object') {
    throw new UserError(
      `it is not a JSON object (line ${text.slice(0, errors[0]?.offset ?? 0).split('\n').length})`,
    );
  }
  return findNodeAtLocation(root, [...path]);
}

function findCommaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(getEndOffset(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
}

function getEndOffset(node: Node): number {
  return node.offset + node.length;
}

function spliceText(text: string, from: number, to: number, replacement: string): string {
  return text.slice(0, from) + replacement + text.slice(to);
}
