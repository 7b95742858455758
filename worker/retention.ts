/** How long anything made from a user's code stays in a worker's memory after its last use. */
export const RETENTION_MS = 10 * 60_000;

/** The options that make an `LRUCache` keep that promise. */
export const EXPIRING = { ttl: RETENTION_MS, ttlAutopurge: true } as const;
