import * as z from 'zod';
import { buttonsOf, note } from '../../../cards/card.ts';
import { feishuWords } from '../../../cards/feishu.ts';
import type { Lang } from '../../../cards/wording.ts';
import { DeliveryError, type Envelope, type Page, parseChatId } from '../../chat/channel.ts';
import { plainText } from '../../chat/plain-text.ts';
import { type Log, tryOrLog } from '../../log.ts';
import type { Marks } from '../../store/marks.ts';
import { digest, type Store } from '../../store/store.ts';
import { type Api, data } from './api.ts';
import { Attempts } from './attempts.ts';
import { controlsOnly, mask, simplify } from './card/degrade.ts';
import { renderCard } from './card/render.ts';
import { hasFault } from './errors.ts';
import type { Uploads } from './files.ts';
import { isOpenedTopic, isOpenId } from './ids.ts';
import type { Rooms } from './rooms.ts';

const Sent = data(
  z.object({
    message_id: z.string(),
    chat_id: z.string(),
    create_time: z.coerce.number(),
    thread_id: z.string().nullish(),
  }),
).transform((sent) => ({ id: sent.message_id, room: sent.chat_id, sentAt: sent.create_time, thread: sent.thread_id }));

const BAD_MENTION = 100290;

/** A way to make a refused card acceptable. */
type Fallback = 'audit' | 'card' | 'mention' | 'controls';

/** Sends and edits messages. When Feishu refuses a card, it falls back to a plainer form. */
export class MessageSender {
  /** By message, the fallbacks that it needed before Feishu took it. */
  private readonly fallbacks: Marks;
  private readonly attempts: Attempts;

  constructor(private readonly deps: { api: Api; rooms: Rooms; files: Uploads; store: Store; log: Log; lang: Lang }) {
    this.fallbacks = deps.store.marks('feishu-concessions');
    this.attempts = new Attempts(deps);
  }

  async send(envelope: Envelope, page: Page): Promise<string> {
    const needed: Fallback[] = [];
    const message = await this.asCard(page, needed, (shown) => this.postCard(envelope, shown));
    if (message) return message;
    const plainer = this.withFallbacks(page, needed);
    if (buttonsOf(page).length === 0) return this.asText(envelope, plainer);
    // Text has no buttons, and without them an approval would wait for ever.
    await this.asText({ ...envelope, uuid: digest(`${envelope.uuid}/text`) }, plainer);
    needed.push('controls');
    return this.remember(await this.postCard(envelope, this.withFallbacks(page, needed)), needed);
  }

  async sendFile(envelope: Envelope, name: string, source: string | Blob): Promise<string> {
    return this.post(envelope, 'file', { file_key: await this.deps.files.upload(name, source) }, name);
  }

  async edit(message: string, page: Page): Promise<void> {
    const patch = async (shown: Page): Promise<string> => {
      const card = this.render(shown);
      const call = { endpoint: 'im/v1/messages/:id', ids: [message], body: { content: JSON.stringify(card) } };
      await this.deps.api.call({ method: 'PATCH', ...call, paced: message }, z.unknown());
      return message;
    };
    const edited = await this.asCard(page, [], patch).catch((error: unknown) => {
      if (!hasFault(error, 'scope')) throw error;
    });
    if (!edited) throw new DeliveryError('The card cannot be edited to show this.', 'send-anew');
  }

  /** The card that answers a click. It gets one try, so it takes the form in which the message was accepted. */
  redraw(message: string, page: Page): object {
    const needed = (this.fallbacks.get(message)?.match(/\w+/g) ?? []) as Fallback[];
    return this.render(this.withFallbacks(page, needed));
  }

  /** Tries the card, adding a fallback to `needed` at each refusal. Resolves to the message, if any form was taken. */
  private async asCard(
    page: Page,
    needed: Fallback[],
    put: (shown: Page) => Promise<string>,
  ): Promise<string | undefined> {
    const { files, log } = this.deps;
    await files.uploadImages(page);
    for (;;) {
      try {
        return this.remember(await put(this.withFallbacks(page, needed)), needed);
      } catch (err) {
        if (!hasFault(err, 'card', 'audit', 'invalid')) throw err;
        log.warn({ err }, 'Feishu refused a card');
        const next = err.fault === 'audit' ? 'audit' : err.subCode === BAD_MENTION ? 'mention' : 'card';
        if (needed.includes(next)) return undefined;
        needed.push(next);
      }
    }
  }

  private withFallbacks(page: Page, needed: Fallback[]): Page {
    const t = feishuWords[this.deps.lang];
    return needed.reduce((plainer, fallback) => {
      if (fallback === 'audit') return mask(plainer, t.masked);
      return fallback === 'controls' ? controlsOnly(plainer, t.buttonsOnly) : simplify(plainer, fallback === 'card');
    }, page);
  }

  private remember(message: string, needed: Fallback[]): string {
    if (needed.length === 0 && !this.fallbacks.has(message)) return message;
    // The message has gone out, and must not be taken for one that failed.
    tryOrLog(this.deps.log, "could not store a card's form", () => this.fallbacks.add(message, needed.join(' ')));
    return message;
  }

  private async asText(envelope: Envelope, page: Page): Promise<string> {
    const text = plainText(page);
    try {
      // Text messages have tags of their own, `<at>` among them, and no way to escape one.
      return await this.post(envelope, 'text', { text: text.replace(/<(?=[/a-z])/gi, '<\u200b') });
    } catch (error) {
      if (!hasFault(error, 'card', 'audit', 'invalid')) throw error;
      return this.sendFile(envelope, 'message.txt', new Blob([text]));
    }
  }

  private render(page: Page): object {
    return renderCard(page, this.deps.files.imageKey);
  }

  /** A card that the chat may have had already says so, or people would think that the work was done twice. */
  private postCard(envelope: Envelope, page: Page): Promise<string> {
    const card = this.render(page);
    const repeat = { ...page, content: [note(feishuWords[this.deps.lang].mayRepeat), ...page.content] };
    return this.attempts.once(envelope, { type: 'interactive', content: JSON.stringify(card) }, (mayRepeat) =>
      this.create(envelope, 'interactive', mayRepeat ? this.render(repeat) : card),
    );
  }

  private post(envelope: Envelope, type: string, content: object, fileName?: string): Promise<string> {
    // History shows a file under its name, which the call that sends it does not carry.
    const readBack = { type, content: JSON.stringify({ ...content, file_name: fileName }) };
    return this.attempts.once(envelope, readBack, () => this.create(envelope, type, content));
  }

  private async create(
    { chat, uuid, replyTo }: Envelope,
    type: string,
    content: object,
  ): Promise<z.infer<typeof Sent>> {
    const { api, rooms } = this.deps;
    const { room, topic } = parseChatId(chat);
    const body = { msg_type: type, content: JSON.stringify(content), uuid };
    const common = { method: 'POST', paced: room, scope: 'im:message:send_as_bot' } as const;
    const opened = topic && isOpenedTopic(topic) ? topic : undefined;
    const reply = opened ? { ...body, reply_in_thread: true } : body;
    for (const target of new Set([replyTo, topic && rooms.anchor(topic)])) {
      if (!target) continue;
      try {
        const call = { ...common, endpoint: 'im/v1/messages/:id/reply', ids: [target], body: reply };
        const sent = await api.call(call, Sent);
        if (opened && sent.thread) rooms.setOpened(room, sent.thread, opened, sent.sentAt);
        return sent;
      } catch (error) {
        if (!hasFault(error, 'gone', 'invalid')) throw error;
      }
    }
    const person = isOpenId(room) ? room : undefined;
    const query = { receive_id_type: person ? 'open_id' : 'chat_id' };
    const sent = await api.call(
      { ...common, endpoint: 'im/v1/messages', query, body: { ...body, receive_id: room } },
      Sent,
    );
    if (person && !rooms.get(sent.room)) rooms.add(sent.room, sent.sentAt, person);
    // The topic is gone and this opened another, where the rest should follow.
    if (topic) rooms.setAnchor(topic, sent.id);
    return sent;
  }
}
