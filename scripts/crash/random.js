import { createHash } from 'node:crypto';

/** Returns a generator of integers in [0, `limit`), deterministic for the string `seed`. */
export function createRandom(seed) {
  let count = 0;
  return (limit) => createHash('sha256').update(`${seed} ${count++}`).digest().readUInt32BE() % limit;
}

/** Returns the file content for `label`, so that the writer and the checker derive the same bytes. */
export function generateContent(label) {
  const random = createRandom(label);
  return `${label}\n`.repeat(1 + random(random(20) === 0 ? 100_000 : 200));
}
