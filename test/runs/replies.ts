import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';

const SEED = 'larkmux-1';

const all = readFileSync(new URL('../fixtures/replies.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

const isHeldOut = ({ text }) => createHash('sha256').update(`${SEED}${text}`).digest()[0] % 2 === 1;

/** Model-labelled replies. Look at the detector's mistakes on `tuning` only, or `heldOut` stops measuring anything. */
export const tuning = all.filter((reply) => !isHeldOut(reply));
export const heldOut = all.filter(isHeldOut);
