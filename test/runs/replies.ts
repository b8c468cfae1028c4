import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';

const SEED = 'larkmux-1';

const read = (name) =>
  readFileSync(new URL(`../fixtures/${name}.jsonl`, import.meta.url), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

const all = read('replies');

const isHeldOut = ({ text }) => createHash('sha256').update(`${SEED}${text}`).digest()[0] % 2 === 1;

/** Model-labelled replies. Look at the detector's mistakes on `tuning` only, or `heldOut` stops measuring anything. */
export const tuning = all.filter((reply) => !isHeldOut(reply));
export const heldOut = all.filter(isHeldOut);

/** By another author, and used for tuning after one measurement. */
export const second = read('replies-second');

/** Nothing was tuned on these. Look at their mistakes, and a new set has to be written. */
export const unseen = read('replies-unseen');
