import { setTimeout as sleep } from 'node:timers/promises';
import { type BackOff, backOffMs } from '../back-off.ts';
import type { Log } from '../log.ts';
import { digest } from '../store/store.ts';
import { type Channel, type ChatId, DeliveryError, type Page } from './channel.ts';
import type { Channels } from './channels.ts';
import type { Outgoing } from './outgoing.ts';
import type { OutgoingStore } from './outgoing-store.ts';
import type { CardLayout } from './shorten.ts';

const RETRY: BackOff = { firstMs: 200, longestMs: 5000 };
/** For an error that no channel has classified. It may be a bug in larkmux, which no retry will fix. */
const UNKNOWN_ERROR_TRIES = 4;

export const fingerprint = (page: Page): string => digest(JSON.stringify(page));

interface Dependencies {
  channels: Pick<Channels, 'find'>;
  stored: OutgoingStore;
  log: Log;
  layOut(outgoing: Outgoing): CardLayout;
  /** Queues the whole of a card that was cut, ahead of it, and says whether it did. */
  attachWhole(outgoing: Outgoing, cut: string): boolean;
  /** The platform has refused it for good. */
  undelivered(outgoing: Outgoing, error: unknown): void;
}

/** Brings each chat up to date with its cards: in order, one call at a time, and retrying until each arrives. */
export class Delivery {
  private readonly queues = new Map<ChatId, Set<Outgoing>>();

  constructor(private readonly deps: Dependencies) {}

  enqueue(outgoing: Outgoing): void {
    const { chat } = outgoing;
    const channel = this.deps.channels.find(chat);
    this.deps.stored.markWaiting(outgoing);
    if (!channel) return;
    const queue = this.queues.get(chat) ?? new Set();
    if (!this.queues.has(chat)) queueMicrotask(() => void this.drain(channel, chat, queue));
    this.queues.set(chat, queue.add(outgoing));
  }

  private async drain(channel: Channel, chat: ChatId, queue: Set<Outgoing>): Promise<void> {
    for (let failures = 0; queue.size > 0; ) {
      const outgoing = [...queue].reduce((first, other) => (other.order < first.order ? other : first));
      const { revision } = outgoing;
      try {
        const call = this.nextCall(channel, outgoing);
        // With no call left, retire it at once: a change made during a wait here would never be sent.
        if (call) await call();
        else this.retire(queue, [outgoing]);
        failures = 0;
      } catch (err) {
        const known = err instanceof DeliveryError ? err : undefined;
        const remedy = known?.remedy ?? (failures < UNKNOWN_ERROR_TRIES ? 'retry' : 'give-up');
        this.deps.log.warn({ err, chat, remedy }, 'delivery failed');
        if (remedy === 'retry') await sleep(known?.waitMs ?? backOffMs(++failures, RETRY));
        else if (remedy === 'drop-chat') this.retire(queue, [...queue]);
        else if (outgoing.revision === revision) {
          this.deps.undelivered(outgoing, err);
          this.retire(queue, [outgoing]);
          failures = 0;
        }
      }
    }
    this.queues.delete(chat);
  }

  private retire(queue: Set<Outgoing>, finished: Outgoing[]): void {
    for (const outgoing of finished) {
      queue.delete(outgoing);
      this.deps.stored.markSent(outgoing);
    }
  }

  /** The next call that brings the chat closer to the card, as the card is now. Edits collapse here. */
  private nextCall(channel: Channel, outgoing: Outgoing): (() => Promise<void>) | undefined {
    const { pages, cut } = this.deps.layOut(outgoing);
    if (cut !== undefined && this.deps.attachWhole(outgoing, cut)) return async () => {};
    while (pages.length < outgoing.slots.length) pages.push({ title: outgoing.card.title, content: [], actions: [] });
    const index = pages.findIndex(
      (page, at) => !outgoing.slots[at]?.message || outgoing.slots[at].shows !== fingerprint(page),
    );
    const page = pages[index];
    if (!page) return undefined;
    const slot = outgoing.slots[index] ?? { uuid: digest(`${outgoing.slots[0]?.uuid}/${index}`) };
    outgoing.slots[index] = slot;
    return async () => {
      if (slot.message) {
        try {
          await channel.edit(slot.message, page);
          slot.shows = fingerprint(page);
        } catch (error) {
          // The edit may have landed although its answer did not.
          slot.shows = '';
          if (!(error instanceof DeliveryError && error.remedy === 'send-anew')) throw error;
          outgoing.slots[index] = { uuid: digest(`${slot.uuid}/anew`) };
        }
      } else {
        // If an earlier try had other content, the platform may have kept either, so what it shows is unknown.
        slot.shows = (slot.shows ?? fingerprint(page)) === fingerprint(page) ? fingerprint(page) : '';
        const envelope = { chat: outgoing.chat, replyTo: outgoing.replyTo, uuid: slot.uuid };
        const message = await (outgoing.file
          ? channel.sendFile(envelope, outgoing.file)
          : channel.send(envelope, page));
        slot.message = message;
        this.deps.stored.noteMessage(outgoing, message);
      }
      this.deps.stored.save(outgoing);
    };
  }
}
