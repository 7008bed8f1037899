import { MAX_BATCH, MAX_READ_BYTES } from './limits.ts';

export function* splitIntoBatches<Item>(items: readonly Item[], size = MAX_BATCH): Generator<Item[]> {
  for (let index = 0; index < items.length; index += size) yield items.slice(index, index + size);
}

/**
 * Yields batches of at most `size` items. A batch also ends with the item that exceeds `MAX_READ_BYTES` in
 * total.
 */
export function* splitIntoReadBatches<Item>(
  items: readonly Item[],
  size: number,
  getByteCount: (item: Item) => number,
): Generator<Item[]> {
  let [batch, byteCount] = [[] as Item[], 0];
  for (const item of items) {
    byteCount += getByteCount(item);
    if (batch.push(item) < size && byteCount <= MAX_READ_BYTES) continue;
    yield batch;
    [batch, byteCount] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

export function groupBy<Item>(items: Iterable<Item>, getKey: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const group = groups.get(getKey(item));
    if (group) group.push(item);
    else groups.set(getKey(item), [item]);
  }
  return groups;
}

/** Orders deletes first, because a deleted file may occupy the path of a new directory. */
export function sortDeletesFirst<Item>(items: readonly Item[], isDelete: (item: Item) => boolean): Item[] {
  return [...items.filter(isDelete), ...items.filter((item) => !isDelete(item))];
}
