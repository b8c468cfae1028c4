import pLimit, { type LimitFunction } from 'p-limit';
import * as z from 'zod';
import { closedCard, feedbackCard, unreachableCard } from '../../../cards/ship/follow.ts';
import { explain } from '../../../cards/wording.ts';
import type { Chats } from '../../chat/chats.ts';
import type { Outbox } from '../../chat/outbox.ts';
import type { Clock } from '../../clock.ts';
import type { Log } from '../../log.ts';
import type { Branches } from '../../projects/branches/index.ts';
import type { Checkout } from '../../projects/checkout.ts';
import { Feedback, type Forge, PullRequest } from '../../projects/forges/forge.ts';
import { ForgeLogin } from '../../projects/forges/index.ts';
import { Places } from '../../projects/shipping/repository.ts';
import { ShipRoute } from '../../projects/shipping/route.ts';
import { readable } from '../../runs/shell.ts';
import type { Collection } from '../../store/collection.ts';
import { digest, type Store } from '../../store/store.ts';
import type { Clearer } from './clearer.ts';
import { Shipment } from './shipment.ts';

const Shipped = Shipment.pick({ chat: true, checkout: true, asker: true, replyTo: true }).extend({
  places: Places,
  route: ShipRoute,
  login: ForgeLogin,
  pull: PullRequest,
  /** The description, if no person wrote it. */
  draftedBody: z.string().optional(),
});

const Followed = Shipped.extend({
  /** The ids of the feedback that has been told, or is in `untold`. */
  seen: z.array(z.string()),
  /** Stored before its card is sent, so that a crash can neither lose it nor regroup it into a second card. */
  untold: z.array(Feedback),
  /** When something last happened to it. */
  activeAt: z.number(),
});
export type Followed = z.infer<typeof Followed>;

export interface FollowerDependencies {
  branches: Pick<Branches, 'at' | 'update'>;
  chats: Chats;
  clearer: Pick<Clearer, 'afterMerge'>;
  clock: Clock;
  log: Log;
  outbox: Pick<Outbox, 'once'>;
  store: Store;
  forgeOf(login: ForgeLogin): Forge;
}

/** What this process is doing about one pull request. */
interface Watch {
  inOrder: LimitFunction;
  /** Cancels the next look. */
  cancel?: () => void;
  failingSince?: number;
}

const SHORTEST_PAUSE_MS = 3000;
const LONGEST_PAUSE_MS = 5 * 60_000;
/** A forge that has not answered for this long is reported. */
const OUTAGE_MS = 30 * 60_000;
const TEXT_LENGTH = 4000;

/** The longer nothing has happened, the less often the forge is asked. */
const pauseAfter = (quietMs: number): number => Math.min(Math.max(quietMs / 4, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);

const keyOf = ({ url }: PullRequest): string => digest(url);

/** Watches each pull request until it is merged or closed. It only ever sends cards: no turn starts here. */
export class Follower {
  private readonly records: Collection<Followed>;
  private readonly watches = new Map<string, Watch>();

  constructor(private readonly deps: FollowerDependencies) {
    this.records = deps.store.collection('pull-requests', Followed);
  }

  start(): void {
    for (const key of this.records.ids()) void this.look(key);
  }

  get(key: string): Followed | undefined {
    return this.records.get(key);
  }

  draftedBody(pull: PullRequest): string | undefined {
    return this.get(keyOf(pull))?.draftedBody;
  }

  /** Returns the key by which buttons name the pull request. */
  follow(shipped: z.infer<typeof Shipped>): string {
    const key = keyOf(shipped.pull);
    const { seen = [], untold = [] } = this.get(key) ?? {};
    this.records.put(key, { ...shipped, seen, untold, activeAt: this.deps.clock.now() });
    this.noteOnBranch(shipped.checkout, shipped.pull);
    this.schedule(key);
    return key;
  }

  /** Asks the forge now, tells the chat what is new, and plans the next look. Never rejects. */
  look(key: string): Promise<void> {
    const watch = this.watchOf(key);
    return watch.inOrder(async () => {
      try {
        await this.catchUp(key);
        watch.failingSince = undefined;
      } catch (err) {
        this.deps.log.warn({ err }, 'could not look at a pull request');
        watch.failingSince ??= this.deps.clock.now();
        if (this.deps.clock.now() - watch.failingSince >= OUTAGE_MS) this.reportOutage(key, err);
      }
      this.schedule(key);
    });
  }

  private async catchUp(key: string): Promise<void> {
    this.tell(key);
    const followed = this.get(key);
    if (!followed) return;
    const forge = this.deps.forgeOf(followed.login);
    const pull = await forge.get(followed.pull.number);
    if (pull.state !== 'open') return this.end(key, followed, pull);

    const seen = new Set(followed.seen);
    const untold: Feedback[] = [];
    for (const item of await forge.feedback(pull)) {
      if (!seen.has(item.id)) untold.push(await withLog(forge, item));
    }
    // Read again, since it may have been shipped once more meanwhile.
    const latest = this.get(key);
    if (!latest || (untold.length === 0 && pull.head === latest.pull.head)) return;
    const ids = untold.map(({ id }) => id);
    this.records.put(key, { ...latest, pull, untold, seen: [...seen, ...ids], activeAt: this.deps.clock.now() });
    this.tell(key);
  }

  /** One card for all that one look found. */
  private tell(key: string): void {
    const followed = this.get(key);
    const first = followed?.untold[0];
    if (!followed || !first) return;
    const { chat, replyTo, asker, pull, untold } = followed;
    const card = feedbackCard(this.deps.chats.get(chat).lang, { ...pull, followed: key, asker, feedback: untold });
    this.deps.outbox.once(`pull/${key}/${first.id}`, { chat, replyTo }, card);
    this.records.put(key, { ...followed, untold: [] });
  }

  private async end(key: string, followed: Followed, pull: PullRequest): Promise<void> {
    const { chats, clearer, outbox } = this.deps;
    const { chat, replyTo, asker, checkout } = followed;
    this.noteOnBranch(checkout, pull);
    const card =
      pull.state === 'merged'
        ? await clearer.afterMerge({ ...followed, ...pull, notify: asker })
        : closedCard(chats.get(chat).lang, { ...pull, asker });
    outbox.once(`pull/${key}/${pull.state}/${pull.head}`, { chat, replyTo }, card);
    this.records.delete(key);
  }

  private reportOutage(key: string, error: unknown): void {
    const followed = this.get(key);
    if (!followed) return;
    const { chat, replyTo, pull, login, activeAt } = followed;
    const { lang } = this.deps.chats.get(chat);
    const card = unreachableCard(lang, { ...pull, program: login.program, error: explain(lang, error) });
    this.deps.outbox.once(`pull/${key}/outage/${activeAt}`, { chat, replyTo }, card);
  }

  private noteOnBranch({ folder }: Checkout, { url, number, state }: PullRequest): void {
    const branch = this.deps.branches.at(folder);
    if (branch) this.deps.branches.update(branch.id, { pullRequest: { url, number, state } });
  }

  private schedule(key: string): void {
    const { clock } = this.deps;
    const watch = this.watchOf(key);
    const followed = this.get(key);
    watch.cancel?.();
    if (followed) watch.cancel = clock.after(pauseAfter(clock.now() - followed.activeAt), () => void this.look(key));
    else this.watches.delete(key);
  }

  private watchOf(key: string): Watch {
    const watch = this.watches.get(key) ?? { inOrder: pLimit(1) };
    this.watches.set(key, watch);
    return watch;
  }
}

/** An agent in its sandbox cannot reach the forge, so a failed check comes with the end of its output. */
async function withLog(forge: Forge, item: Feedback): Promise<Feedback> {
  const log = item.logPath ? await forge.log(item.logPath).catch(() => '') : '';
  const text = [item.text.slice(0, TEXT_LENGTH), readable(log).slice(-TEXT_LENGTH)].filter(Boolean).join('\n');
  return { ...item, text };
}
