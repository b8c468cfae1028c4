import { readdirSync } from 'node:fs';
import { DAY_MS } from './clock.ts';
import type { Log } from './log.ts';
import type { Snapshots } from './projects/snapshots/index.ts';
import type { Runs } from './runs/runs.ts';
import { RESULT_DAYS } from './sessions/results.ts';
import type { Sessions } from './sessions/sessions.ts';
import type { Store } from './store/store.ts';

interface Dependencies {
  store: Store;
  sessions: Sessions;
  runs: Runs;
  snapshots: Snapshots;
  log: Log;
}

/** Days for which each folder's files are kept. Feishu redelivers for hours, and its cards work for 14 days. */
const KEPT_DAYS = {
  seen: 7,
  recalled: 90,
  cards: 90,
  'card-messages': 90,
  turns: RESULT_DAYS,
  threads: 90,
  discussions: 30,
  names: 30,
  'feishu-concessions': 15,
  'machine-messages': 90,
  'machine-cards': 90,
  outgoing: 7,
  restores: 90,
  spares: 14,
  'spare-watches': 14,
  losses: 14,
  shipments: 90,
  handover: 90,
  'closed-changes': 90,
};
const ATTACHMENT_DAYS = 30;
/** The first round waits, so that it does not slow down start-up and recovery. */
const FIRST_MS = 10 * 60 * 1000;

/** Removes old state once a day. A chore that fails holds up neither the others nor the next day's. */
export function startHousekeeping({ store, sessions, runs, snapshots, log }: Dependencies): void {
  async function pruneAttachments(): Promise<void> {
    for (const chat of readdirSync(store.folder('attachments'), { withFileTypes: true })) {
      if (chat.isDirectory()) await store.prune(`attachments/${chat.name}`, ATTACHMENT_DAYS * DAY_MS);
    }
  }
  /** What a hub keeps for each of its machines. */
  async function pruneMachines(): Promise<void> {
    for (const machine of readdirSync(store.folder('machines'))) {
      await store.prune(`machines/${machine}/messages`, KEPT_DAYS['machine-messages'] * DAY_MS);
      await store.prune(`machines/${machine}/files`, DAY_MS);
    }
  }
  const chores: (() => Promise<unknown>)[] = [
    ...Object.entries(KEPT_DAYS).map(
      ([folder, days]) =>
        () =>
          store.prune(folder, days * DAY_MS),
    ),
    pruneAttachments,
    pruneMachines,
    () => sessions.prune(),
    async () => runs.archive.prune(),
    () => snapshots.prune(),
  ];
  async function tidy(): Promise<void> {
    for (const chore of chores) await chore().catch((err: unknown) => log.warn({ err }, 'housekeeping failed'));
    setTimeout(tidy, DAY_MS).unref();
  }
  setTimeout(tidy, FIRST_MS).unref();
}
