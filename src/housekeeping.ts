import { readdirSync } from 'node:fs';
import { DAY_MS } from './store/store.ts';
import type { Services } from './workflows/services.ts';

/** Days for which each folder's files are kept. Feishu redelivers for hours, and its cards work for 14 days. */
const KEPT_DAYS = {
  seen: 7,
  cards: 90,
  'card-messages': 90,
  turns: 90,
  threads: 90,
  'feishu-concessions': 15,
  outgoing: 7,
  restores: 90,
  handover: 90,
  'closed-changes': 90,
};
const ATTACHMENT_DAYS = 30;
const WORKER_DAYS = 30;
/** Out of the way of start-up and recovery. */
const FIRST_MS = 10 * 60 * 1000;

/** Removes old state once a day. */
export function startHousekeeping({ store, sessions, runs, snapshots, log }: Services): void {
  async function tidy(): Promise<void> {
    for (const [folder, days] of Object.entries(KEPT_DAYS)) await store.prune(folder, days * DAY_MS);
    for (const chat of readdirSync(store.folder('attachments')))
      await store.prune(`attachments/${chat}`, ATTACHMENT_DAYS * DAY_MS);
    sessions.prune(WORKER_DAYS * DAY_MS);
    runs.archive.prune();
    await snapshots.prune();
  }
  function later(ms: number): void {
    const run = (): Promise<void> =>
      tidy()
        .catch((err: unknown) => log.warn({ err }, 'housekeeping failed'))
        .then(() => later(DAY_MS));
    setTimeout(run, ms).unref();
  }
  later(FIRST_MS);
}
