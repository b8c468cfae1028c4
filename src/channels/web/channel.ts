import { EventEmitter } from 'node:events';
import { createReadStream } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { mapImages } from '../../../cards/card.ts';
import { excerpt } from '../../../cards/common.ts';
import { downloadWords } from '../../../cards/feishu-downloads.ts';
import { inEveryLanguage } from '../../../cards/wording.ts';
import {
  type Abilities,
  type Attachment,
  type Channel,
  type ChannelHealth,
  type ChatId,
  type Click,
  type ClickReply,
  DeliveryError,
  type Download,
  type Envelope,
  type Fetched,
  LOCAL_CHAT,
  LOCAL_PERSON,
  type Message,
  type Page,
  parseChatId,
  roomOf,
  type Sink,
} from '../../chat/channel.ts';
import { linkedDocuments } from '../../chat/linked-documents.ts';
import { plainText } from '../../chat/plain-text.ts';
import { errorCode } from '../../errors.ts';
import type { Log } from '../../log.ts';
import { digest, type Store } from '../../store/store.ts';
import { History } from './history.ts';
import type { HistoryItem, Post, SharedFile } from './protocol.ts';

/** Reads the Feishu documents that are linked here, where this machine has the Feishu app. */
type DocumentReader = Pick<Channel, 'download'>;

export const createWebChannel = (deps: { store: Store; log: Log; feishu?: DocumentReader }): WebChannel =>
  new WebChannel(new History(deps.store), deps.log, deps.feishu);

export const localChatOf = (topic?: string): ChatId => (topic ? `${LOCAL_CHAT}/${topic}` : LOCAL_CHAT);

/** The local chat. The HTTP server calls `post` and `click` for the page, and passes each change on to it. */
export class WebChannel implements Channel {
  readonly name = 'web';
  readonly abilities: Abilities = { groups: false, recall: false, remote: false };
  readonly changes = new EventEmitter<{ entry: [HistoryItem] }>();
  private sink?: Sink;

  constructor(
    readonly history: History,
    private readonly log: Log,
    private readonly feishu?: DocumentReader,
  ) {}

  start(sink: Sink): void {
    this.sink = sink;
  }

  async stop(): Promise<void> {
    this.sink = undefined;
  }

  health(): ChannelHealth {
    return { connected: this.sink !== undefined };
  }

  paginate(card: Page): Page[] {
    return [card];
  }

  send(envelope: Envelope, page: Page): Promise<string> {
    return this.deliver(envelope, () => this.withImages(page));
  }

  sendFile(envelope: Envelope, { path, name }: { path: string; name: string }): Promise<string> {
    const kind = /\.(png|jpe?g|gif|webp)$/i.test(name) ? 'image' : 'file';
    return this.deliver(envelope, async () => ({ files: [await this.share(path, name, kind)] }));
  }

  async edit(message: string, page: Page): Promise<void> {
    if (!this.history.get(message)) throw new DeliveryError('The message has left the history', 'send-anew');
    const content = await this.withImages(page);
    const before = this.history.get(message);
    if (before) this.changes.emit('entry', this.history.replace(before, content));
  }

  async fetch(message: string): Promise<Fetched | undefined> {
    const entry = this.history.get(message);
    return entry && { text: entry.page ? plainText(entry.page) : entry.text, attachments: attachments(entry) };
  }

  async wasRecalled(): Promise<boolean> {
    return false;
  }

  async download(attachment: Attachment, path: string): Promise<Download> {
    if (attachment.kind === 'document')
      return (
        this.feishu?.download(attachment, path) ?? { refused: inEveryLanguage((lang) => downloadWords[lang].noApp) }
      );
    await copyFile(this.history.path(attachment.key), path);
    return {};
  }

  openTopic({ id }: Pick<Message, 'id'>, title: string): ChatId | undefined {
    const opening = this.history.get(id);
    if (opening) this.changes.emit('entry', this.history.openTopic(opening, excerpt(title)));
    return opening && localChatOf(id);
  }

  directChat(): ChatId {
    return LOCAL_CHAT;
  }

  isDirect(chat: ChatId): boolean {
    return roomOf(chat) === LOCAL_CHAT;
  }

  usage(): undefined {
    return undefined;
  }

  /** A repeat is passed on too, in case the first try died half way: the inbox knows it by its id. */
  post(post: Post): void {
    const entry = this.history.get(post.id) ?? this.add({ ...post, from: 'person' });
    this.started().message({
      id: entry.id,
      chat: localChatOf(entry.topic),
      sender: LOCAL_PERSON,
      text: entry.text,
      addressed: true,
      mentions: [],
      parent: entry.replyTo,
      attachments: attachments(entry),
      sentAt: entry.at,
    });
  }

  click(click: Pick<Click, 'message' | 'button' | 'form'>): ClickReply['toast'] {
    const { toast, page } = this.started().click({ ...click, room: LOCAL_CHAT, person: LOCAL_PERSON });
    if (page) this.edit(click.message, page).catch((err) => this.log.warn({ err }, 'clicked card not replaced'));
    return toast;
  }

  private started(): Sink {
    if (!this.sink) throw new Error('The local chat is not running');
    return this.sink;
  }

  private async deliver(
    envelope: Envelope,
    content: () => Promise<Pick<HistoryItem, 'page' | 'files'>>,
  ): Promise<string> {
    const id = `web_${digest(envelope.uuid)}`;
    if (this.history.get(id)) return id;
    const { topic } = parseChatId(envelope.chat);
    return this.add({ id, from: 'bot', text: '', replyTo: envelope.replyTo, topic, ...(await content()) }).id;
  }

  private add(message: Omit<HistoryItem, 'order' | 'at'>): HistoryItem {
    const entry = this.history.add(message);
    this.changes.emit('entry', entry);
    return entry;
  }

  private async share(path: string, name: string, kind: SharedFile['kind']): Promise<SharedFile> {
    try {
      return { kind, name, ...(await this.history.keep(createReadStream(path))) };
    } catch (error) {
      throw new DeliveryError(String(error), errorCode(error) === 'ENOSPC' ? 'retry' : 'give-up');
    }
  }

  /** Swaps each image's path for the key of a copy. One that cannot be read leaves its description. */
  private async withImages(page: Page): Promise<Pick<HistoryItem, 'page' | 'files'>> {
    const files: SharedFile[] = [];
    const withKeys = await mapImages(page, async (path, alt) => {
      const file = await this.share(path, alt, 'image').catch(() => undefined);
      if (file) files.push(file);
      return file?.key;
    });
    return { page: withKeys, files };
  }
}

const attachments = ({ id, files, text }: HistoryItem): Attachment[] => [
  ...files.map(({ kind, key, name }) => ({ kind, key, name, message: id })),
  ...linkedDocuments(id, text),
];
