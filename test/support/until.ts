import { setTimeout as sleep } from 'node:timers/promises';

/** Long enough for a loaded machine: a wait only lasts this long when the test is about to fail. */
export const PATIENCE_MS = 60_000;

/** Resolves with the first truthy value of `probe`, for things that send no event: files, panes, processes. */
export async function until(probe, what = String(probe), timeoutMs = PATIENCE_MS) {
  const deadline = Date.now() + timeoutMs;
  for (let gap = 10; ; gap = Math.min(gap * 1.5, 200)) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Waited ${timeoutMs} ms for ${what}`);
    await sleep(gap);
  }
}
