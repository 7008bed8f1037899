import { createHash } from 'node:crypto';

/** The only source of randomness in a run: a linear congruential generator, started from a hash of the seed. */
export class Random {
  #state;

  constructor(seed) {
    this.#state = createHash('sha1').update(String(seed)).digest().readUInt32LE();
  }

  drawFraction() {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0;
    return this.#state / 2 ** 32;
  }

  drawBoolean(probability) {
    return this.drawFraction() < probability;
  }

  drawInteger(limit) {
    return Math.floor(this.drawFraction() * limit);
  }

  pick(items) {
    return items[this.drawInteger(items.length)];
  }

  /** Each order of magnitude is as likely as the next, so that both races and timeouts occur. */
  pickLogUniform(min, max) {
    return min * (max / min) ** this.drawFraction();
  }
}
