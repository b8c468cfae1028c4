import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Card, card } from '../../cards/card.ts';
import { undeliveredCard } from '../../cards/chat.ts';
import { errorCard } from '../../cards/common.ts';
import { fileWords } from '../../cards/files.ts';
import { fromMachine } from '../../cards/machines/cards.ts';
import type { Log } from '../log.ts';
import type { Secrets } from '../secrets/index.ts';
import { digest, type Store } from '../store/store.ts';
import type { ChatId, Page } from './channel.ts';
import type { Channels } from './channels.ts';
import type { Chats } from './chats.ts';
import { Delivery, fingerprint } from './delivery.ts';
import { type Outgoing, present, type Use } from './outgoing.ts';
import { OutgoingStore } from './outgoing-store.ts';
import { asMarkdown, type CardLayout, layOut } from './shorten.ts';

/** Where a card goes. */
export interface Address {
  chat: ChatId;
  replyTo?: string;
  /** Comes back as `ctx.about` when someone replies to the card. */
  about?: string;
}

export interface OutgoingFile {
  name: string;
  content: string | Buffer;
  /** Leaves a project's secrets in it. Only for an owner, in a chat that nobody else reads. */
  revealed?: boolean;
}

const UNDELIVERED = 'undelivered';

/** All that is sent passes here: it decides what each card reads and hides its secrets. `Delivery` then sends it. */
export class Outbox {
  private readonly stored: OutgoingStore;
  private readonly delivery: Delivery;
  private order = Date.now();

  constructor(
    private readonly store: Store,
    private readonly channels: Channels,
    private readonly chats: Chats,
    private readonly secrets: Pick<Secrets, 'hide' | 'hideInFile' | 'hideOwnInFile'>,
    private readonly log: Log,
    /** The machine to name on a card, where there are several. */
    private readonly machineOf: (outgoing: Outgoing) => string | undefined = () => undefined,
  ) {
    this.stored = new OutgoingStore(store, ({ chat }, err) => {
      log.error({ err }, 'could not store an outgoing message');
      this.reportUnsaved(chat, err);
    });
    this.delivery = new Delivery({
      channels,
      log,
      stored: this.stored,
      layOut: (outgoing) => this.layOut(outgoing),
      attachWhole: (outgoing, cut) => this.attachWhole(outgoing, cut),
      undelivered: (outgoing, error) => this.reportUndelivered(outgoing, error),
    });
  }

  /** Takes up what an earlier process left unsent. */
  start(): void {
    for (const outgoing of this.stored.leftOver()) {
      // A create may have been tried with an earlier revision, which is then what its uuid stands for.
      const changed = outgoing.revision > 0 || outgoing.uses.length > 0;
      for (const slot of outgoing.slots) if (changed) slot.shows = '';
      this.delivery.enqueue(outgoing);
    }
  }

  get backlog(): number {
    return this.stored.backlog;
  }

  /**
   * Makes the card named `key` read like this: a new message the first time, an edit after that, and nothing if it
   * already does. So a step that is repeated after a crash sends nothing twice. A change re-arms the card's buttons.
   */
  show(key: string, address: Address, wanted: Card): void {
    const content = this.secrets.hide(wanted, address.chat);
    const outgoing = this.get(digest(key));
    if (!outgoing) this.post(this.compose(key, address, content));
    else if (!this.readsAs(outgoing, content)) {
      this.post(Object.assign(outgoing, { card: content, revision: outgoing.revision + 1, uses: [] }));
    }
  }

  /** Sends a card, unless `key` has been sent before. */
  once(key: string, address: Address, content: Card): void {
    if (!this.has(key)) this.show(key, address, content);
  }

  /**
   * Sends a file, unless `key` has been sent before, and says whether anything in it was hidden. What goes out is a
   * copy, so it is what was checked however long delivery takes.
   */
  async attach(key: string, address: Address, file: OutgoingFile): Promise<{ altered: boolean }> {
    const { name, content, revealed } = file;
    const bytes = typeof content === 'string' ? Buffer.from(content) : content;
    const shown = await (revealed ? this.secrets.hideOwnInFile(bytes) : this.secrets.hideInFile(bytes, address.chat));
    if (!shown) throw fileWords.refusal((t) => t.secretInside(name));
    if (!this.has(key)) this.postFile(key, address, this.secrets.hide(name, address.chat), shown);
    return { altered: !shown.equals(bytes) };
  }

  /** Hides the secrets in what reaches a chat by another way, such as the toast that answers a click. */
  hide(text: string, chat: ChatId): string {
    return this.secrets.hide(text, chat);
  }

  /** Tells a chat, once an hour, that its work goes on from memory. */
  reportUnsaved(chat: ChatId, error: unknown): void {
    const hour = new Date().toISOString().slice(0, 13);
    this.once(`unsaved/${chat}/${hour}`, { chat }, errorCard(this.chats.get(chat).lang, error));
  }

  /** Makes a card's buttons work again, as a change to it would. */
  rearm(key: string): void {
    const outgoing = this.get(digest(key));
    if (outgoing?.uses.length) this.post(Object.assign(outgoing, { revision: outgoing.revision + 1, uses: [] }));
  }

  /** Edits a message again, since what it shows is no longer known. */
  redraw(message: string): void {
    const outgoing = this.shownIn(message);
    if (!outgoing) return;
    for (const slot of outgoing.slots) if (slot.message === message) slot.shows = '';
    this.post(outgoing);
  }

  /** The messages that show this card so far. */
  messagesOf(key: string): string[] {
    return this.get(digest(key))?.slots.flatMap(({ message }) => message ?? []) ?? [];
  }

  has(key: string): boolean {
    return this.stored.has(digest(key));
  }

  get(id: string): Outgoing | undefined {
    return this.stored.get(id);
  }

  /** The card that one of the bot's own messages belongs to. */
  shownIn(message: string): Outgoing | undefined {
    return this.stored.shownIn(message);
  }

  /** The page that a message of this card should now show. */
  page(outgoing: Outgoing, message: string): Page | undefined {
    const { pages } = this.layOut(outgoing);
    // A click can be quicker than the platform's answer to the send, which names the message.
    if (pages.length === 1 && outgoing.slots.length === 1) return pages[0];
    return pages[outgoing.slots.findIndex((slot) => slot.message === message)];
  }

  /** Makes a used button clickable again. */
  restoreButton(outgoing: Outgoing, use: Use): void {
    const uses = outgoing.uses.filter(({ button }) => button !== use.button);
    this.post(Object.assign(outgoing, { revision: outgoing.revision + 1, uses }));
  }

  /** Marks a button as used. The reply to the click redraws the message `clicked`, which saves an edit. */
  use(outgoing: Outgoing, use: Use, clicked?: string): void {
    if (outgoing.uses.some(({ button }) => button === use.button)) return;
    // The card will repeat what was typed into its form.
    outgoing.uses.push({ ...use, form: use.form && this.secrets.hide(use.form, outgoing.chat) });
    const slot = outgoing.slots.find(({ message }) => message === clicked);
    const page = clicked && this.page(outgoing, clicked);
    // An edit that is on its way could land after that reply, so then the message is edited again.
    if (slot && page && !this.stored.isWaiting(outgoing)) slot.shows = fingerprint(page);
    this.post(outgoing);
  }

  /** A secret that has become known since the card was sent is no change to it, and must not re-arm its buttons. */
  private readsAs({ card: shown, chat, uses }: Outgoing, content: Card): boolean {
    return JSON.stringify(uses.length > 0 ? this.secrets.hide(shown, chat) : shown) === JSON.stringify(content);
  }

  private layOut(outgoing: Outgoing): CardLayout {
    const channel = this.channels.of(outgoing.chat);
    const { attachedWhole } = fileWords[this.chats.get(outgoing.chat).lang];
    const machine = this.machineOf(outgoing);
    const whole = machine ? fromMachine(present(outgoing), machine) : present(outgoing);
    return layOut(whole, (page) => channel.paginate(page), outgoing.slots.length, attachedWhole);
  }

  /**
   * Queues the whole of a card that was cut, as a file just ahead of it, and says whether it did. An edit sends
   * another only if it changes what was cut, and progress sends one at most.
   */
  private attachWhole(outgoing: Outgoing, cut: string): boolean {
    const { id, chat, replyTo, about, card: whole } = outgoing;
    const key = `${id}/whole/${whole.title.tone === 'working' ? 'progress' : digest(cut)}`;
    if (this.has(key)) return false;
    const name = fileWords[this.chats.get(chat).lang].wholeName;
    try {
      // The card's secrets are hidden already.
      const file = this.postFile(key, { chat, replyTo, about }, name, asMarkdown(present(outgoing)));
      file.order = outgoing.order - 0.5;
      return true;
    } catch (err) {
      this.log.error({ err }, 'could not attach a long card');
      this.reportUnsaved(chat, err);
      return false;
    }
  }

  private postFile(key: string, address: Address, name: string, content: string | Buffer): Outgoing {
    const file = { path: join(this.store.folder('outgoing'), digest(key)), name };
    writeFileSync(file.path, content, { mode: 0o600 });
    const outgoing = { ...this.compose(key, address, card('neutral', name, [])), file };
    this.post(outgoing);
    return outgoing;
  }

  private compose(key: string, address: Address, content: Card): Outgoing {
    const slots = [{ uuid: randomUUID() }];
    return { id: digest(key), ...address, order: 0, card: content, revision: 0, uses: [], slots };
  }

  /** A waiting card keeps its place while it shows progress, but an outcome never overtakes what came before it. */
  private post(outgoing: Outgoing): void {
    const { tone } = outgoing.card.title;
    if (!this.stored.isWaiting(outgoing) || tone === 'done' || tone === 'failed') outgoing.order = this.order++;
    this.delivery.enqueue(outgoing);
    this.stored.save(outgoing);
  }

  private reportUndelivered({ id, chat, about, card: lost }: Outgoing, error: unknown): void {
    if (about === UNDELIVERED) return;
    const notice = undeliveredCard(this.chats.get(chat).lang, lost.title.text, error);
    this.once(`${id}/${UNDELIVERED}`, { chat, about: UNDELIVERED }, notice);
  }
}
