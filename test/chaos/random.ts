import { createHash } from 'node:crypto';

/** A repeatable stream of choices. Each user of a seed names its own, so that timing cannot mix two of them up. */
export function createRandom(seed, stream) {
  let drawn = 0;
  const next = () => createHash('sha256').update(`${seed}/${stream}/${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  const below = (limit) => Math.floor(next() * limit);
  return {
    below,
    pick: (items) => items[below(items.length)],
    shuffle: (items) =>
      items
        .map((item) => ({ item, rank: next() }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ item }) => item),
  };
}
