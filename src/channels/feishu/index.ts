import { EventDispatcher } from '@larksuiteoapi/node-sdk';
import type { Middleware } from 'koa';
import type { Person } from '../../../cards/card.ts';
import { feishuWords } from '../../../cards/feishu.ts';
import { inEveryLanguage, type Lang } from '../../../cards/wording.ts';
import {
  type Abilities,
  type ApiQuota,
  type Attachment,
  type Channel,
  type ChannelHealth,
  type ChatId,
  type Click,
  type Download,
  type Envelope,
  type Fetched,
  LOCAL_CHAT,
  type Message,
  type Page,
  parseChatId,
  type RelaySink,
  runsLow,
} from '../../chat/channel.ts';
import type { FeishuConfig } from '../../config.ts';
import { type Log, tryOrLog } from '../../log.ts';
import type { Store } from '../../store/store.ts';
import { Api, type ApiProblem } from './api.ts';
import { paginate } from './card/paginate.ts';
import { FeishuConnection, sdkLogger } from './connection.ts';
import { readContent } from './content.ts';
import { download } from './downloads/index.ts';
import { Uploads } from './files.ts';
import { readMessage, wasRecalled } from './history.ts';
import { chatId, FEISHU, isOpenId, openIdOf, personId } from './ids.ts';
import { ClickEvent, MessageEvent, RecallEvent } from './incoming.ts';
import { BotProfile } from './profile.ts';
import { Receiver } from './receiver.ts';
import { Rooms } from './rooms.ts';
import { MessageSender } from './sender.ts';
import { ApiUsage, thisMonth } from './usage.ts';
import { createWebhook } from './webhook.ts';

export interface FeishuOptions {
  config: FeishuConfig;
  store: Store;
  log: Log;
  lang: Lang;
}

const SAVE_MS = 5000;

export class FeishuChannel implements Channel {
  readonly name = FEISHU;
  readonly abilities: Abilities = { groups: true, recall: true, remote: true };
  /** Set when events arrive at `POST /feishu/events`. */
  readonly webhook?: Middleware;
  private readonly deps: FeishuOptions & { api: Api; rooms: Rooms; profile: BotProfile; files: Uploads };
  private readonly counter: ApiUsage;
  private readonly sender: MessageSender;
  private readonly dispatcher: EventDispatcher;
  private sink?: RelaySink;
  private receiver?: Receiver;
  private connection?: FeishuConnection;
  private saving?: NodeJS.Timeout;
  private lastSplit?: { card: string; pages: Page[] };

  constructor(options: FeishuOptions) {
    const { config, store, log, lang } = options;
    const api = new Api(config, { billed: () => this.count(), problem: (problem) => this.report(problem) });
    const rooms = new Rooms(store, () => this.saveSoon());
    this.deps = {
      ...options,
      api,
      rooms,
      profile: new BotProfile(api, store, config.appId),
      files: new Uploads(api, lang),
    };
    this.counter = new ApiUsage(store, config.monthlyCalls);
    this.sender = new MessageSender(this.deps);
    this.dispatcher = new EventDispatcher({ logger: sdkLogger(log) });
    if (config.webhook) this.webhook = createWebhook(config.webhook, (event) => this.dispatch(event));
  }

  start(sink: RelaySink): void {
    const receiver = new Receiver(this.deps, sink);
    [this.sink, this.receiver] = [sink, receiver];
    this.on('im.message.receive_v1', (event) => receiver.receive(MessageEvent.parse(event)));
    this.on('im.message.recalled_v1', (event) => sink.recalled(RecallEvent.parse(event).message_id));
    this.on('card.action.trigger', (event) => this.answer(sink, ClickEvent.parse(event)));
    const loaded = this.loadProfile();
    const connected = (gapMs?: number): void =>
      void loaded.then(() => {
        receiver.catchUp(gapMs);
        return this.loadProfile();
      });
    const silent = (): void => void (runsLow(this.counter) || receiver.probe());
    const opened = (): void => receiver.connectionOpened();
    if (this.webhook) connected();
    else this.connection = new FeishuConnection(this.deps, this.dispatcher, { opened, connected, silent });
    this.connection?.open();
  }

  async stop(): Promise<void> {
    if (this.health().connected) this.deps.rooms.listening();
    this.connection?.close();
    this.receiver?.stop();
    this.deps.api.stop();
    this.save();
  }

  health(): ChannelHealth {
    const problem = this.deps.api.problem?.say ?? this.connection?.problem;
    return { connected: this.connection?.connected ?? Boolean(this.sink), problem: problem?.('en') };
  }

  /** The outbox asks again before each page that it sends. */
  paginate(page: Page): Page[] {
    const card = JSON.stringify(page);
    if (this.lastSplit?.card !== card) this.lastSplit = { card, pages: paginate(page) };
    return [...this.lastSplit.pages];
  }

  send(envelope: Envelope, page: Page): Promise<string> {
    return this.sender.send(envelope, page);
  }

  sendFile(envelope: Envelope, { path, name }: { path: string; name: string }): Promise<string> {
    return this.sender.sendFile(envelope, name, path);
  }

  edit(message: string, page: Page): Promise<void> {
    return this.sender.edit(message, page);
  }

  async fetch(id: string): Promise<Fetched | undefined> {
    const message = await readMessage(this.deps.api, id);
    if (!message || message.recalled) return undefined;
    const { text, attachments } = readContent(message, await this.deps.profile.ownIds());
    if (!text && attachments.length === 0) return undefined;
    if (!message.person) return { text, attachments };
    return { text, attachments, sender: { id: personId(message.person), name: message.senderName } };
  }

  wasRecalled(message: string): Promise<boolean> {
    return wasRecalled(this.deps.api, message);
  }

  download(attachment: Attachment, path: string): Promise<Download> {
    return download(this.deps.api, attachment, path);
  }

  openTopic({ id, chat }: Pick<Message, 'id' | 'chat'>): ChatId | undefined {
    const { room, topic } = parseChatId(chat);
    if (topic) return undefined;
    this.deps.rooms.setAnchor(id, id);
    return chatId(room, id);
  }

  /** Until someone's direct chat is known, their open id stands in for it. */
  directChat(person: Person): ChatId {
    const openId = openIdOf(person);
    return chatId(this.deps.rooms.direct(openId)?.id ?? openId);
  }

  isDirect(chat: ChatId): boolean {
    const { room } = parseChatId(chat);
    return isOpenId(room) || this.deps.rooms.get(room)?.person !== undefined;
  }

  usage(): ApiQuota {
    return { calls: this.counter.calls, limit: this.counter.limit };
  }

  /** An error is passed on, so that Feishu delivers the event again. */
  private on(type: string, handle: (event: unknown) => unknown): void {
    const handler = async (event: unknown): Promise<unknown> => {
      this.connection?.heard();
      try {
        return await handle(event);
      } catch (err) {
        this.deps.log.error({ err, type }, 'could not take an event from Feishu');
        throw err;
      }
    };
    this.dispatcher.register({ [type]: handler });
  }

  private async dispatch(event: object): Promise<unknown> {
    if (!this.sink) throw new Error('The Feishu channel has not started yet.');
    const answer: unknown = await this.dispatcher.invoke(event, { needCheck: false });
    return typeof answer === 'object' ? answer : undefined;
  }

  private async answer(sink: RelaySink, click: Click): Promise<object> {
    const { toast, page } = await sink.click(click);
    const card = page && { type: 'raw', data: this.sender.redraw(click.message, page) };
    return { toast: { type: toast.tone, content: toast.text }, card };
  }

  private loadProfile(): Promise<void> {
    return this.deps.profile
      .load()
      .catch((err: unknown) => this.deps.log.warn({ err }, "could not read the app's scopes"));
  }

  private count(): void {
    this.counter.add();
    this.saveSoon();
    const { calls, limit } = this.counter;
    if (!runsLow(this.counter)) return;
    const text = inEveryLanguage(feishuWords.phrase((t) => t.quotaLow(calls, limit)));
    this.sink?.alert({ key: `feishu/quota-low/${thisMonth()}`, text });
  }

  private report({ key, say, blocksAll }: ApiProblem): void {
    this.deps.log.error(say('en'));
    this.sink?.alert({
      key: `feishu/${key}/${thisMonth()}`,
      text: inEveryLanguage(say),
      chat: blocksAll ? LOCAL_CHAT : undefined,
    });
  }

  private saveSoon(): void {
    this.saving ??= setTimeout(() => this.save(), SAVE_MS).unref();
  }

  private save(): void {
    if (!this.saving) return;
    clearTimeout(this.saving);
    this.saving = undefined;
    tryOrLog(this.deps.log, 'could not save what was last seen in Feishu', () => {
      this.deps.rooms.save();
      this.counter.save();
    });
  }
}
