import { setTimeout as sleep } from 'node:timers/promises';

interface Options {
  everyMs: number;
  /** No limit unless given. */
  limitMs?: number;
  signal?: AbortSignal;
}

/** Waits for something that raises no event. Resolves to whether it came true within the limit. */
export async function pollUntil(isTrue: () => unknown, { everyMs, limitMs, signal }: Options): Promise<boolean> {
  const deadline = Date.now() + (limitMs ?? Number.POSITIVE_INFINITY);
  while (!(await isTrue())) {
    if (Date.now() >= deadline) return false;
    await sleep(everyMs, undefined, { signal });
  }
  return true;
}
