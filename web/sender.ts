import { del, set, values } from 'idb-keyval';
import type { SharedFile } from '../src/channels/web/protocol.ts';
import { type PageContext, reason } from './context.ts';
import { button, type DomChild, fill, h } from './dom.ts';

export interface Draft {
  text: string;
  files: File[];
  replyTo?: string;
  topic?: string;
}

/** A draft on its way. Its id makes a second try harmless. */
interface Unsent extends Draft {
  id: string;
  at: number;
}

/** Sends drafts in order. The browser keeps each, with its files, until the bot has it. */
export class DraftSender {
  private readonly restored: Promise<void>;
  private readonly queue = new Map<string, { message: Unsent; node: HTMLElement; status: HTMLElement }>();
  private sending = false;
  private latest = 0;
  /** The message that this page sent last. */
  lastId?: string;

  constructor(
    private readonly context: PageContext,
    private readonly parent: HTMLElement,
  ) {
    const kept = values<Unsent>().catch((): Unsent[] => []);
    this.restored = kept.then((messages) => {
      for (const message of messages.sort((a, b) => a.at - b.at)) this.add(message);
      this.offerRetry(context.t.notSent);
    });
  }

  /** Whatever is still unsent goes first. */
  async send(draft: Draft): Promise<void> {
    await this.restored;
    const id = `web_${crypto.getRandomValues(new BigUint64Array(2)).join('-')}`;
    const message = { ...draft, id, at: Math.max(Date.now(), this.latest + 1) };
    this.add(message);
    this.lastId = id;
    // A browser that will not store it can still send it.
    set(id, message).catch(() => {});
    await this.flush();
  }

  /** Forgets the messages that the bot has, which another tab may have sent. */
  async arrived(ids: string[]): Promise<void> {
    await this.restored;
    for (const id of ids) this.remove(id);
  }

  private add(message: Unsent): void {
    const status = h('div', 'meta');
    const lines = [message.text, ...message.files.map((file) => file.name)];
    const bubble = h('p', 'bubble', lines.filter(Boolean).join('\n'));
    const node = this.parent.appendChild(h('div', 'message from-person unsent', bubble, status));
    this.queue.set(message.id, { message, node, status });
    this.latest = message.at;
  }

  private remove(id: string): void {
    this.queue.get(id)?.node.remove();
    if (this.queue.delete(id)) del(id).catch(() => {});
  }

  private async flush(): Promise<void> {
    const { t } = this.context;
    this.showStatus(() => [t.sending]);
    if (this.sending) return;
    this.sending = true;
    try {
      // This also reaches the messages that are added meanwhile.
      for (const { message } of this.queue.values()) {
        await this.deliver(message);
        this.remove(message.id);
      }
    } catch (error) {
      this.offerRetry(`${t.notSent} · ${reason(t, error)}`);
    }
    this.sending = false;
  }

  private async deliver({ id, text, replyTo, topic, files }: Unsent): Promise<void> {
    const { api } = this.context;
    const uploaded: SharedFile[] = [];
    for (const file of files) {
      const kind = /^image\/(png|jpeg|gif|webp)$/.test(file.type) ? 'image' : 'file';
      const { key, bytes } = await api.post<Pick<SharedFile, 'key' | 'bytes'>>('files', file);
      uploaded.push({ kind, name: file.name, key, bytes });
    }
    await api.post('messages', { id, text, replyTo, topic, files: uploaded });
  }

  private offerRetry(why: string): void {
    const { t } = this.context;
    this.showStatus((id) => [
      h('span', { role: 'alert' }, why),
      button('chip', () => this.flush(), t.retry),
      button('chip', () => this.remove(id), t.remove),
    ]);
  }

  private showStatus(content: (id: string) => DomChild[]): void {
    for (const [id, { status }] of this.queue) fill(status, ...content(id));
  }
}
