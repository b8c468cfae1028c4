import { setImmediate as nextTick } from 'node:timers/promises';
import * as z from 'zod';
import type { Log } from '../log.ts';
import { Queues } from '../queues.ts';
import type { Collection } from '../store/collection.ts';
import type { Marks } from '../store/marks.ts';
import type { Store } from '../store/store.ts';
import type { ChatId } from './channel.ts';
import { Input } from './input.ts';
import type { TakeBack, TakeBacks } from './take-back.ts';

export interface Handler {
  /** Whether it may overtake slow work in its chat. */
  isUrgent(input: Input): boolean;
  /** `afterCrash` is set when an earlier process may have begun it. */
  handle(input: Input, afterCrash: boolean): Promise<void>;
  /** Gives the input up if the take-back applies to it, and says whether it did. */
  withdraw(input: Input, takeBack: TakeBack): boolean;
}

interface Unfinished {
  input: Input;
  state: 'waiting' | 'handling' | 'withdrawn';
}

const Stored = z.object({ order: z.number(), input: Input });

/** An urgent input waits this long for those ahead of it, so that it overtakes only slow ones. */
const OVERTAKE_MS = 200;

/** Stores what arrives before it is acknowledged, and hands it on once, in order per chat. */
export class Inbox {
  private readonly pending: Collection<z.infer<typeof Stored>>;
  private readonly seen: Marks;
  private readonly queues = new Queues();
  /** In the order of arrival. */
  private readonly unfinished = new Map<string, Unfinished>();
  private order = Date.now();

  constructor(
    store: Store,
    private readonly handler: Handler,
    takeBacks: TakeBacks,
    private readonly log: Log,
  ) {
    this.pending = store.collection('inbox', Stored);
    this.seen = store.marks('seen');
    takeBacks.events.on('takenBack', (takeBack) => this.withdraw(takeBack));
  }

  start(): void {
    for (const { input } of this.pending.all().sort((a, b) => a.order - b.order)) this.schedule(input, true);
  }

  get backlog(): number {
    return this.unfinished.size;
  }

  /** Whether anything in this chat is waiting or being handled. */
  has(chat: ChatId): boolean {
    return this.queues.has(chat);
  }

  add(input: Input): void {
    if (this.unfinished.has(input.id) || this.seen.has(input.id)) return;
    try {
      this.pending.put(input.id, { order: this.order++, input });
    } catch (error) {
      // People must be able to stop an agent even when it has filled the disk.
      if (!this.handler.isUrgent(input)) throw error;
    }
    this.schedule(input, false);
  }

  private withdraw(takeBack: TakeBack): void {
    const all = [...this.unfinished.values()].filter(
      ({ input }) => takeBack.reason !== 'stop' || takeBack.covers(input),
    );
    // A `/stop` is the latest input being handled in its chat. What was sent after it is still wanted.
    const end = takeBack.reason === 'stop' ? all.findLastIndex(({ state }) => state === 'handling') + 1 : all.length;
    const withdrawn = all
      .slice(0, end)
      .filter(({ input, state }) => state !== 'withdrawn' && this.handler.withdraw(input, takeBack));
    for (const item of withdrawn) item.state = 'withdrawn';
    // So that a restart does not bring them back.
    for (const { input } of withdrawn) this.seen.add(input.id);
  }

  private schedule(input: Input, afterCrash: boolean): void {
    const item: Unfinished = { input, state: 'waiting' };
    this.unfinished.set(input.id, item);
    // Wait a tick even in an idle chat: Feishu refuses to edit a card until its click has been answered, and a turn
    // that has just sent its answer needs that long to store its result.
    if (!this.has(input.chat)) void this.queues.run(input.chat, () => nextTick());
    let running: Promise<void> | undefined;
    const runOnce = (): Promise<void> => (running ??= this.run(item, afterCrash));
    if (this.handler.isUrgent(input)) setTimeout(runOnce, OVERTAKE_MS);
    void this.queues.run(input.chat, runOnce);
  }

  private async run(item: Unfinished, afterCrash: boolean): Promise<void> {
    const { input } = item;
    try {
      if (item.state === 'waiting' && !this.seen.has(input.id)) {
        item.state = 'handling';
        await this.handler.handle(input, afterCrash);
      }
      // The outbox stores a card as it takes it, so the replies are on disk by now. Do not wait for them to be sent:
      // a restart in between could run a command that the chat has seen refused.
      this.seen.add(input.id);
      this.pending.delete(input.id);
      this.unfinished.delete(input.id);
    } catch (err) {
      this.log.error({ err, chat: input.chat }, 'could not finish handling a message');
    }
  }
}
