/** An in-memory Store. Its data survives `close`, so reopening a component on it simulates a restart. */
export class MemoryStore {
  entries = new Map();
  /** If set, `write` rejects with this error, as on a full disk. */
  failure = null;
  #bulkEntries = new Map();
  bulk = {
    get: async (key) => this.#bulkEntries.get(key),
    put: async (key, bytes) => void this.#bulkEntries.set(key, cloneValue(bytes)),
    delete: async (key) => void this.#bulkEntries.delete(key),
  };

  async get(key) {
    return cloneValue(this.entries.get(key));
  }

  async *scan(prefix, { after, reverse = false, limit = Infinity } = {}) {
    const matches = [...this.entries]
      .filter(([key]) => key.startsWith(prefix))
      .map(([key, value]) => [key.slice(prefix.length), value])
      .filter(([key]) => after === undefined || (reverse ? key < after : key > after))
      .sort(([a], [b]) => (a < b === reverse ? 1 : -1));
    for (const [key, value] of matches.slice(0, limit)) yield [key, cloneValue(value)];
  }

  async write(batch) {
    if (this.failure) throw this.failure;
    for (const write of batch) {
      if (write.type === 'put') this.entries.set(write.key, cloneValue(write.value));
      else this.entries.delete(write.key);
    }
  }

  async compact() {}

  async close() {}
}

function cloneValue(value) {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Uint8Array) return Buffer.from(value);
  if (Array.isArray(value)) return value.map(cloneValue);
  // Several times faster than `structuredClone`, which was an eighth of a simulated run.
  const result = {};
  for (const key in value) result[key] = cloneValue(value[key]);
  return result;
}
