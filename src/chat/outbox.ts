import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Card, card } from '../../cards/card.ts';
import { undeliveredCard } from '../../cards/chat.ts';
import { errorCard } from '../../cards/common.ts';
import type { Log } from '../log.ts';
import { redact } from '../secrets.ts';
import type { Collection } from '../store/collection.ts';
import type { Marks } from '../store/marks.ts';
import { digest, type Store } from '../store/store.ts';
import { type Channel, type ChatId, DeliveryError, type Page } from './channel.ts';
import type { Channels } from './channels.ts';
import type { Chats } from './chats.ts';
import { Letter, present, type Use } from './letter.ts';

/** Where a card goes. */
export interface Address {
  chat: ChatId;
  replyTo?: string;
  /** Comes back as `ctx.about` when someone replies to the card. */
  about?: string;
}

const FIRST_RETRY_MS = 200;
const LONGEST_RETRY_MS = 5000;
/** For an error that no channel has classed, which may well be ours and never pass. */
const UNKNOWN_ERROR_TRIES = 4;
const UNDELIVERED = 'undelivered';

const fingerprint = (page: Page): string => digest(JSON.stringify(page));

/** The one way out: everything is stored, then sent in order per chat, and retried until it arrives. */
export class Outbox {
  private readonly pending: Collection<Letter>;
  private readonly sent: Collection<Letter>;
  private readonly byMessage: Marks;
  /** Letters that the chat has not caught up with. */
  private readonly waiting = new Map<string, Letter>();
  /** Letters whose last write failed. Their buttons must go on working. */
  private readonly unsaved = new Map<string, Letter>();
  private readonly queues = new Map<ChatId, Set<Letter>>();
  private order = Date.now();

  constructor(
    store: Store,
    private readonly channels: Channels,
    private readonly chats: Chats,
    private readonly secrets: string[],
    private readonly log: Log,
  ) {
    this.pending = store.collection('outbox', Letter);
    this.sent = store.collection('cards', Letter);
    this.byMessage = store.marks('card-messages');
  }

  /** Takes up what an earlier process left unsent. */
  start(): void {
    for (const letter of this.pending.all()) {
      // A create may have been tried with an earlier revision, which is then what its uuid stands for.
      const changed = letter.revision > 0 || letter.uses.length > 0;
      for (const slot of letter.slots) if (changed) slot.shows = '';
      this.enqueue(letter);
    }
  }

  get backlog(): number {
    return this.waiting.size;
  }

  /**
   * Makes the card named `key` read like this: a new message the first time, an edit after that, and nothing if it
   * already does. So a step that is repeated after a crash sends nothing twice. A change re-arms the card's buttons.
   */
  show(key: string, address: Address, wanted: Card): void {
    const content = this.redacted(wanted);
    const letter = this.letter(digest(key));
    if (!letter) this.post(this.compose(key, address, content));
    else if (JSON.stringify(letter.card) !== JSON.stringify(content)) {
      this.post(Object.assign(letter, { card: content, revision: letter.revision + 1, uses: [] }));
    }
  }

  /** Sends a card or, with `file`, that file, unless `key` has been sent before. The file must stay until it has gone. */
  once(key: string, address: Address, content: Card | { path: string; name: string }): void {
    if (this.has(key)) return;
    if ('title' in content) this.show(key, address, content);
    else this.post({ ...this.compose(key, address, card('neutral', content.name, [])), file: content });
  }

  /** Tells a chat, once an hour, that its work goes on from memory. */
  reportUnsaved(chat: ChatId, error: unknown): void {
    const hour = new Date().toISOString().slice(0, 13);
    this.once(`unsaved/${chat}/${hour}`, { chat }, errorCard(this.chats.get(chat).lang, error));
  }

  /** Makes a card's buttons work again, as a change to it would. */
  rearm(key: string): void {
    const letter = this.letter(digest(key));
    if (letter?.uses.length) this.post(Object.assign(letter, { revision: letter.revision + 1, uses: [] }));
  }

  /** The messages that show this card so far. */
  messagesOf(key: string): string[] {
    return this.letter(digest(key))?.slots.flatMap(({ message }) => message ?? []) ?? [];
  }

  has(key: string): boolean {
    const id = digest(key);
    return this.waiting.has(id) || this.unsaved.has(id) || this.sent.has(id);
  }

  letter(id: string): Letter | undefined {
    return this.waiting.get(id) ?? this.unsaved.get(id) ?? this.sent.get(id);
  }

  /** The letter that one of the bot's own messages belongs to. */
  letterOf(message: string): Letter | undefined {
    const id = this.byMessage.get(message);
    return id ? this.letter(id) : undefined;
  }

  /** The page that a message of this letter should now show. */
  page(letter: Letter, message: string): Page | undefined {
    const pages = this.channels.of(letter.chat).paginate(present(letter));
    // A click can be quicker than the platform's answer to the send, which names the message.
    if (pages.length === 1 && letter.slots.length === 1) return pages[0];
    return pages[letter.slots.findIndex((slot) => slot.message === message)];
  }

  /** Spends a button. The reply to the click redraws the message `clicked`, which saves an edit. */
  use(letter: Letter, use: Use, clicked?: string): void {
    if (letter.uses.some(({ button }) => button === use.button)) return;
    letter.uses.push(use);
    const slot = letter.slots.find(({ message }) => message === clicked);
    const page = clicked && this.page(letter, clicked);
    // An edit that is on its way could land after that reply, so then the message is edited again.
    if (slot && page && !this.waiting.has(letter.id)) slot.shows = fingerprint(page);
    this.post(letter);
  }

  /** An agent may have read the bot's own settings. */
  private redacted(content: Card): Card {
    return JSON.parse(redact(this.secrets, JSON.stringify(content))) as Card;
  }

  private compose(key: string, address: Address, content: Card): Letter {
    const slots = [{ uuid: randomUUID() }];
    return { id: digest(key), ...address, order: 0, card: content, revision: 0, uses: [], slots };
  }

  /** A waiting card keeps its place while it shows progress, but an outcome never overtakes what came before it. */
  private post(letter: Letter): void {
    const { tone } = letter.card.title;
    if (!this.waiting.has(letter.id) || tone === 'done' || tone === 'failed') letter.order = this.order++;
    this.enqueue(letter);
    this.save(letter);
  }

  /** Stores a letter, along with any that could not be stored before. */
  private save(letter: Letter): void {
    this.keep(letter, () => {
      this.pending.put(letter.id, letter);
      for (const late of this.unsaved.values()) {
        this.pending.put(late.id, late);
        for (const { message } of late.slots) if (message) this.byMessage.add(message, late.id);
        if (!this.waiting.has(late.id)) this.pending.move(late.id, this.sent);
        this.unsaved.delete(late.id);
      }
    });
  }

  /** Sending goes on from memory when the disk is full: that is how people come to hear of it. */
  private keep(letter: Letter, write: () => void): void {
    try {
      write();
    } catch (err) {
      this.log.error({ err }, 'could not store an outgoing message');
      this.unsaved.set(letter.id, letter);
      this.reportUnsaved(letter.chat, err);
    }
  }

  private enqueue(letter: Letter): void {
    const { id, chat } = letter;
    const channel = this.channels.find(chat);
    this.waiting.set(id, letter);
    if (!channel) return;
    const queue = this.queues.get(chat) ?? new Set();
    if (!this.queues.has(chat)) queueMicrotask(() => void this.drain(channel, chat, queue));
    this.queues.set(chat, queue.add(letter));
  }

  private async drain(channel: Channel, chat: ChatId, queue: Set<Letter>): Promise<void> {
    for (let failures = 0; queue.size > 0; ) {
      const letter = [...queue].reduce((first, other) => (other.order < first.order ? other : first));
      const { revision } = letter;
      try {
        const call = this.nextCall(channel, letter);
        // No pause before retiring: a change made during one would never be sent.
        if (call) await call();
        else this.retire(queue, [letter]);
        failures = 0;
      } catch (err) {
        const known = err instanceof DeliveryError ? err : undefined;
        const remedy = known?.remedy ?? (failures < UNKNOWN_ERROR_TRIES ? 'retry' : 'give-up');
        this.log.warn({ err, chat, remedy }, 'delivery failed');
        if (remedy === 'retry')
          await sleep(known?.waitMs ?? Math.min(FIRST_RETRY_MS * 2 ** failures++, LONGEST_RETRY_MS));
        else if (remedy === 'drop-chat') this.retire(queue, [...queue]);
        else if (letter.revision === revision) {
          const notice = undeliveredCard(this.chats.get(chat).lang, letter.card.title.text, err);
          if (letter.about !== UNDELIVERED)
            this.once(`${letter.id}/${UNDELIVERED}`, { chat, about: UNDELIVERED }, notice);
          this.retire(queue, [letter]);
          failures = 0;
        }
      }
    }
    this.queues.delete(chat);
  }

  private retire(queue: Set<Letter>, letters: Letter[]): void {
    for (const letter of letters) {
      queue.delete(letter);
      this.keep(letter, () => this.pending.move(letter.id, this.sent));
      this.waiting.delete(letter.id);
    }
  }

  /** The next call that brings the chat closer to the letter, as the letter is now. Edits collapse here. */
  private nextCall(channel: Channel, letter: Letter): (() => Promise<void>) | undefined {
    const pages = channel.paginate(present(letter));
    while (pages.length < letter.slots.length) pages.push({ title: letter.card.title, content: [], actions: [] });
    const index = pages.findIndex(
      (page, at) => !letter.slots[at]?.message || letter.slots[at].shows !== fingerprint(page),
    );
    const page = pages[index];
    if (!page) return undefined;
    const slot = letter.slots[index] ?? { uuid: digest(`${letter.slots[0]?.uuid}/${index}`) };
    letter.slots[index] = slot;
    return async () => {
      if (slot.message) {
        try {
          await channel.edit(slot.message, page);
          slot.shows = fingerprint(page);
        } catch (error) {
          // The edit may have landed although its answer did not.
          slot.shows = '';
          if (!(error instanceof DeliveryError && error.remedy === 'send-anew')) throw error;
          letter.slots[index] = { uuid: digest(`${slot.uuid}/anew`) };
        }
      } else {
        // A create that is repeated may show either content, since the platform keeps the first that reached it.
        slot.shows = (slot.shows ?? fingerprint(page)) === fingerprint(page) ? fingerprint(page) : '';
        const envelope = { chat: letter.chat, replyTo: letter.replyTo, uuid: slot.uuid };
        const message = await (letter.file ? channel.sendFile(envelope, letter.file) : channel.send(envelope, page));
        slot.message = message;
        this.keep(letter, () => this.byMessage.add(message, letter.id));
      }
      this.save(letter);
    };
  }
}
