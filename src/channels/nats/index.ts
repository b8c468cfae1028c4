import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import type { Msg, NatsConnection } from '@nats-io/transport-node';
import { mapImages, type Person } from '../../../cards/card.ts';
import { linkWords } from '../../../cards/machines/link.ts';
import {
  type Abilities,
  type ApiQuota,
  type Attachment,
  type Channel,
  type ChannelHealth,
  type ChatId,
  DeliveryError,
  type Download,
  type Envelope,
  type Fetched,
  type Message,
  type Page,
  parseChatId,
  roomOf,
  type Sink,
} from '../../chat/channel.ts';
import type { Marks } from '../../store/marks.ts';
import { digest } from '../../store/store.ts';
import { paginate } from '../feishu/card/paginate.ts';
import { chatId, FEISHU, isOpenId, openIdOf } from '../feishu/ids.ts';
import { listen, Unreachable } from './connection.ts';
import { consumeEvents } from './events.ts';
import { type MachineEvent, subject, TimedClick } from './protocol.ts';
import { type NatsOptions, Uplink, type WelcomedLink } from './uplink.ts';

/** The hub confirms a click's reply as soon as it has it. */
const CONFIRMATION_MS = 3000;

/** Feishu, by way of the hub. What needs no call to Feishu is worked out here, by Feishu's own rules. */
export class NatsChannel implements Channel {
  readonly name = FEISHU;
  readonly abilities: Abilities = { groups: true, recall: true, remote: true };
  private readonly uplink: Uplink;
  /** Each direct chat under its own id, and under its person's. */
  private readonly directChats: Marks;
  private sink?: Sink;

  constructor(private readonly options: NatsOptions) {
    this.directChats = options.store.marks('direct-chats');
    this.uplink = new Uplink(options, (connection) => this.receive(connection));
  }

  start(sink: Sink): void {
    this.sink = sink;
    this.uplink.broker.start();
  }

  stop(): Promise<void> {
    return this.uplink.stop();
  }

  health(): ChannelHealth {
    return this.uplink.health();
  }

  brokerHealth(): ChannelHealth {
    return this.uplink.broker.health();
  }

  paginate(page: Page): Page[] {
    return paginate(page);
  }

  send(envelope: Envelope, page: Page): Promise<string> {
    return this.withImages(page, (link, sent) => link.call('send', envelope, sent));
  }

  edit(message: string, page: Page): Promise<void> {
    return this.withImages(page, (link, sent) => link.call('edit', message, sent));
  }

  async sendFile(envelope: Envelope, { path, name }: { path: string; name: string }): Promise<string> {
    if (!existsSync(path)) throw new DeliveryError(linkWords.en.fileGone(name), 'give-up');
    return this.withObjects(async ({ files, call }, newObject) => {
      const object = newObject();
      await files.put(object, path);
      return call('sendFile', envelope, { path: object, name });
    });
  }

  download(attachment: Attachment, path: string): Promise<Download> {
    return this.withObjects(async ({ files, call }, newObject) => {
      const object = newObject();
      const download = await call('download', attachment, object);
      if (!download.refused && !(await files.get(object, path))) throw new Unreachable('the file did not arrive');
      return download;
    });
  }

  fetch(message: string): Promise<Fetched | undefined> {
    return this.uplink.use(({ call }) => call('fetch', message));
  }

  wasRecalled(message: string): Promise<boolean> {
    return this.uplink.use(({ call }) => call('wasRecalled', message));
  }

  /** The hub opens it when the first card is sent there. */
  openTopic({ id, chat }: Pick<Message, 'id' | 'chat'>): ChatId | undefined {
    const { room, topic } = parseChatId(chat);
    return topic ? undefined : chatId(room, id);
  }

  directChat(person: Person): ChatId {
    return this.directChats.get(person.id) || chatId(openIdOf(person));
  }

  isDirect(chat: ChatId): boolean {
    return isOpenId(parseChatId(chat).room) || this.directChats.has(roomOf(chat));
  }

  usage(): ApiQuota | undefined {
    return this.uplink.welcome?.usage;
  }

  private async receive(connection: NatsConnection): Promise<void> {
    const { machine, log } = this.options;
    await consumeEvents(connection, this.options, (event) => this.take(event));
    listen(connection, subject(machine, 'click'), log, (msg) => this.answerClick(connection, msg));
  }

  private take(event: MachineEvent): void {
    if (event.kind === 'recalled') {
      this.sink?.recalled(event.message);
      return;
    }
    const { message, direct, onlyIfBusy } = event;
    const room = roomOf(message.chat);
    if (direct && !this.directChats.has(room))
      for (const id of [message.sender.id, room]) this.directChats.add(id, room);
    if (!onlyIfBusy || this.options.local().isBusy(message.chat)) this.sink?.message(message);
  }

  private async answerClick(connection: NatsConnection, msg: Msg): Promise<void> {
    const { click, deadline } = TimedClick.parse(msg.json());
    if (!this.sink || !msg.reply || Date.now() > deadline) return;
    const { toast, page } = await this.sink.click(click);
    try {
      // The hub has the card's images already.
      const reply = { toast, page: page && (await mapImages(page, imageVersion)) };
      await connection.request(msg.reply, JSON.stringify(reply), { timeout: CONFIRMATION_MS });
    } catch {
      this.options.local().redraw(click.message);
    }
  }

  private withImages<T>(page: Page, work: (link: WelcomedLink, sent: Page) => Promise<T>): Promise<T> {
    return this.withObjects(async (link, newObject) => {
      const sent = await mapImages(page, async (path) => {
        const version = await imageVersion(path);
        const object = version && newObject(`${version}/`);
        if (object) await link.files.put(object, path);
        return object;
      });
      return work(link, sent);
    });
  }

  /** Removes the objects that the work has named, however it ends. */
  private withObjects<T>(work: (link: WelcomedLink, newObject: (prefix?: string) => string) => Promise<T>): Promise<T> {
    return this.uplink.use(async (link) => {
      const objects: string[] = [];
      try {
        return await work(link, (prefix = '') => {
          const object = prefix + randomUUID();
          objects.push(object);
          return object;
        });
      } finally {
        await Promise.all(objects.map((object) => link.files.remove(object)));
      }
    });
  }
}

/** Changes only when the file does, so that the hub uploads it to Feishu only once. */
async function imageVersion(path: string): Promise<string | undefined> {
  const file = await stat(path).catch(() => undefined);
  return file?.isFile() ? digest(`${path}/${file.size}/${file.mtimeMs}`) : undefined;
}
