export interface BackOff {
  firstMs: number;
  longestMs: number;
}

/** How long to wait after this many failures in a row: not at all after none, and twice as long after each further one. */
export const backOffMs = (failures: number, { firstMs, longestMs }: BackOff): number =>
  failures === 0 ? 0 : Math.min(firstMs * 2 ** (failures - 1), longestMs);
