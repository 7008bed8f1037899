import { createHash } from 'node:crypto';

const hashSeed = (seed, outputLength) => createHash('shake256', { outputLength }).update(seed);

/** Deterministic letters and digits, so that no test file contains a literal that looks like a secret. */
export const generateToken = (length, seed = '') =>
  hashSeed(seed, length * 2)
    .digest('base64')
    .replace(/\W/g, '')
    .slice(0, length);

export const generateHex = (length, seed = '') => hashSeed(seed, length / 2).digest('hex');
