import * as z from 'zod';
import { feishuWords } from '../../../cards/feishu.ts';
import type { Lang } from '../../../cards/wording.ts';
import { DeliveryError, type Envelope, type Page, parseChatId } from '../../chat/channel.ts';
import type { Log } from '../../log.ts';
import { digest } from '../../store/store.ts';
import { type Api, data } from './api.ts';
import { controlsOnly, mask, plainText, simplify } from './card/degrade.ts';
import { renderCard } from './card/render.ts';
import { hasFault } from './errors.ts';
import type { Files } from './files.ts';
import type { Rooms } from './rooms.ts';

const Sent = data(z.object({ message_id: z.string(), chat_id: z.string(), create_time: z.coerce.number() }));

const BAD_MENTION = 100290;

const isRefused = (error: unknown): boolean => hasFault(error, 'card', 'audit', 'invalid');

/** Sends and edits messages, in a lesser form when Feishu refuses the better one. */
export class Sender {
  constructor(private readonly parts: { api: Api; rooms: Rooms; files: Files; log: Log; lang: Lang }) {}

  async send(envelope: Envelope, page: Page): Promise<string> {
    const shown = await this.asCard(page, (card) => this.post(envelope, 'interactive', card));
    if ('result' in shown) return shown.result;
    const controls = controlsOnly(shown.refused, feishuWords[this.parts.lang].buttonsOnly);
    if (!controls) return this.asText(envelope, shown.refused);
    // Text has no buttons, and without them an approval would wait for ever.
    await this.asText({ ...envelope, uuid: digest(`${envelope.uuid}/text`) }, shown.refused);
    return this.post(envelope, 'interactive', renderCard(controls));
  }

  async sendFile(envelope: Envelope, name: string, source: string | Blob): Promise<string> {
    return this.post(envelope, 'file', { file_key: await this.parts.files.upload(name, source) });
  }

  async edit(message: string, page: Page): Promise<void> {
    const patch = (card: object): Promise<unknown> => {
      const call = { endpoint: 'im/v1/messages/:id', ids: [message], body: { content: JSON.stringify(card) } };
      return this.parts.api.call({ method: 'PATCH', ...call, paced: message }, z.unknown());
    };
    const shown = await this.asCard(page, patch).catch((error: unknown) => {
      if (!hasFault(error, 'scope')) throw error;
      return { refused: page };
    });
    if ('refused' in shown) throw new DeliveryError('The card cannot be edited to show this.', 'send-anew');
  }

  /** Tries the card as it is, then masked and simplified as the refusals call for, each at most once. */
  private async asCard<T>(page: Page, put: (card: object) => Promise<T>): Promise<{ result: T } | { refused: Page }> {
    const { files, log, lang } = this.parts;
    await files.uploadImages(page);
    const tried = new Set<string>();
    for (let current = page; ; ) {
      try {
        return { result: await put(renderCard(current, files.imageKey)) };
      } catch (err) {
        if (!hasFault(err, 'card', 'audit', 'invalid')) throw err;
        log.warn({ err }, 'Feishu refused a card');
        const remedy = err.subCode === BAD_MENTION ? 'unmention' : err.fault;
        if (remedy === 'invalid' || tried.has(remedy)) return { refused: current };
        tried.add(remedy);
        current = remedy === 'audit' ? mask(current, feishuWords[lang].masked) : simplify(current, remedy === 'card');
      }
    }
  }

  private async asText(envelope: Envelope, page: Page): Promise<string> {
    const text = plainText(page);
    try {
      // Text messages have tags of their own, `<at>` among them, and no way to escape one.
      return await this.post(envelope, 'text', { text: text.replace(/<(?=[/a-z])/gi, '<\u200b') });
    } catch (error) {
      if (!isRefused(error)) throw error;
      return this.sendFile(envelope, 'message.txt', new Blob([text]));
    }
  }

  private async post({ chat, uuid, replyTo }: Envelope, type: string, content: object): Promise<string> {
    const { api, rooms } = this.parts;
    const { room, topic } = parseChatId(chat);
    const body = { msg_type: type, content: JSON.stringify(content), uuid };
    const common = { method: 'POST', paced: room, scope: 'im:message:send_as_bot' } as const;
    for (const target of new Set([replyTo, topic && rooms.anchor(topic)])) {
      if (!target) continue;
      try {
        const call = { ...common, endpoint: 'im/v1/messages/:id/reply', ids: [target], body };
        return (await api.call(call, Sent)).message_id;
      } catch (error) {
        if (!hasFault(error, 'gone', 'invalid')) throw error;
      }
    }
    const person = room.startsWith('ou_') ? room : undefined;
    const query = { receive_id_type: person ? 'open_id' : 'chat_id' };
    const sent = await api.call(
      { ...common, endpoint: 'im/v1/messages', query, body: { ...body, receive_id: room } },
      Sent,
    );
    if (person && !rooms.get(sent.chat_id)) rooms.add(sent.chat_id, sent.create_time, person);
    // The topic is gone and this opened another, where the rest should follow.
    if (topic) rooms.setAnchor(topic, sent.message_id);
    return sent.message_id;
  }
}
