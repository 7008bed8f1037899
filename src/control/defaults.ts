/** Idle time after which a claim expires, unless its holder sets a TTL. */
export const DEFAULT_CLAIM_TTL_MS = 10 * 60_000;
