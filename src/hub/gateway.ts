import { existsSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import { mapButtons, mapImages } from '../../cards/card.ts';
import { fromMachine } from '../../cards/machines/cards.ts';
import { linkWords } from '../../cards/machines/link.ts';
import { inEveryLanguage } from '../../cards/wording.ts';
import type { FileBucket } from '../channels/nats/files.ts';
import type { RemoteChannel } from '../channels/nats/protocol.ts';
import {
  type Attachment,
  type ChatId,
  DeliveryError,
  type Download,
  type Envelope,
  type Fetched,
  type Page,
  parseChatId,
  roomOf,
} from '../chat/channel.ts';
import { Queues } from '../queues.ts';
import { withDraft } from '../store/replace-file.ts';
import { digest, type Store } from '../store/store.ts';
import type { Grants } from './grants.ts';
import type { Needs } from './needs.ts';
import type { Placements } from './placements.ts';

interface Dependencies extends Needs<'channel' | 'access'> {
  placements: Placements;
  name: string;
  /** The machine's own folder on the hub. */
  store: Store;
  grants: Grants;
  files(): FileBucket;
}

/** A machine's buttons carry its name. So a click finds its way back, and no machine can offer another's button. */
export function machineOfButton(id: string): { machine: string; button: string } | undefined {
  const [, machine, button] = /^([^_]+)_(.*)$/s.exec(id) ?? [];
  return machine && button !== undefined ? { machine, button } : undefined;
}

/** The hub's channel as one machine may use it. Each path in a call is the name of an object, never a file of the hub's. */
export class Gateway implements RemoteChannel {
  /** By chat. A machine that has reconnected repeats a call that may still be running here, and must not overtake it. */
  private readonly calls = new Queues();
  /** The cards that show work in progress, each with its chat. */
  private readonly working = new Map<string, ChatId>();

  constructor(private readonly deps: Dependencies) {}

  async send(envelope: Envelope, page: Page): Promise<string> {
    const message = await this.post(envelope, async (checked) =>
      this.deps.channel.send(checked, await this.toHubPage(page)),
    );
    this.noteTone(message, envelope.chat, page);
    return message;
  }

  sendFile(envelope: Envelope, { path: object, name }: { path: string; name: string }): Promise<string> {
    return this.post(envelope, (checked) =>
      withDraft(this.folder, async (path) => {
        if (!(await this.deps.files().get(object, path))) throw new DeliveryError('The file did not arrive.', 'retry');
        return this.deps.channel.sendFile(checked, { path, name });
      }),
    );
  }

  async edit(message: string, page: Page): Promise<void> {
    const chat = this.deps.grants.chatOfOwn(message);
    if (!chat) throw new DeliveryError("That is not one of this machine's messages.", 'send-anew');
    this.noteTone(message, chat, page);
    await this.calls.run(chat, async () => this.deps.channel.edit(message, await this.toHubPage(page)));
  }

  async fetch(message: string): Promise<Fetched | undefined> {
    const { grants, channel } = this.deps;
    const fetched = grants.mayRead(message) ? await channel.fetch(message) : undefined;
    grants.allowAttachments(fetched?.attachments);
    return fetched;
  }

  async wasRecalled(message: string): Promise<boolean> {
    return this.deps.grants.mayRead(message) && this.deps.channel.wasRecalled(message);
  }

  async download(attachment: Attachment, object: string): Promise<Download> {
    const { grants, channel, files } = this.deps;
    if (!grants.mayDownload(attachment)) return { refused: inEveryLanguage(linkWords.phrase((t) => t.notShared)) };
    return withDraft(this.folder, async (path) => {
      const download = await channel.download(attachment, path);
      grants.allowAttachments(download.parts);
      if (!download.refused) await files().put(object, path);
      return download;
    });
  }

  /** A machine's page as people see it: under the machine's name, and with the hub's copies of its images. */
  async toHubPage(page: Page): Promise<Page> {
    const { name } = this.deps;
    const withImages = await mapImages(page, (object) => this.image(object));
    return fromMachine(
      mapButtons(withImages, (button) => ({ ...button, id: `${name}_${button.id}` })),
      name,
    );
  }

  /** The chats where a card shows work in progress. They are then forgotten, so that each is reported once. */
  takeBusyChats(): Set<ChatId> {
    const chats = new Set(this.working.values());
    this.working.clear();
    return chats;
  }

  private noteTone(message: string, chat: ChatId, { title }: Page): void {
    if (title.tone === 'working') this.working.set(message, chat);
    else this.working.delete(message);
  }

  /** An image's object is named `<version>/<id>`. The reply to a click names only the version, which is here already. */
  private async image(object: string): Promise<string | undefined> {
    const [version = '', id] = object.split('/');
    const copy = join(this.folder, digest(version));
    if (id && !existsSync(copy)) {
      await withDraft(this.folder, async (path) => (await this.deps.files().get(object, path)) && rename(path, copy));
    }
    return existsSync(copy) ? copy : undefined;
  }

  private async post({ chat, uuid, replyTo }: Envelope, send: (checked: Envelope) => Promise<string>): Promise<string> {
    const { name, grants, placements, channel, access } = this.deps;
    if (!grants.mayWriteTo(chat)) this.openTopic(chat);
    if (!grants.mayWriteTo(chat) || !(access.hears(chat) || channel.isDirect(chat))) {
      throw new DeliveryError(linkWords.en.notYours, 'give-up');
    }
    const checked = {
      chat,
      uuid: digest(`${name}/${uuid}`),
      // A reply lands in the chat of the message that it answers, whichever chat the envelope names.
      replyTo: replyTo && grants.chatOf(replyTo) ? replyTo : undefined,
    };
    return this.calls.run(chat, async () => {
      const message = await send(checked);
      grants.sent(message, chat);
      placements.noteMaker(message, name);
      return message;
    });
  }

  /** A machine may open a topic under one of its own messages, and then serves it. */
  private openTopic(chat: ChatId): void {
    const { name, grants, placements, channel } = this.deps;
    const { topic: id } = parseChatId(chat);
    const room = roomOf(chat);
    if (!id || grants.chatOf(id) !== room || channel.openTopic({ id, chat: room }, '') !== chat) return;
    placements.pinTopic(chat, name);
    grants.allowChat(chat);
  }

  private get folder(): string {
    return this.deps.store.folder('files');
  }
}
