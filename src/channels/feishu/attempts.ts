import * as z from 'zod';
import { type Envelope, parseChatId } from '../../chat/channel.ts';
import { type Log, tryOrLog } from '../../log.ts';
import type { Collection } from '../../store/collection.ts';
import { digest, type Store } from '../../store/store.ts';
import type { Api } from './api.ts';
import { readContent } from './content.ts';
import { hasFault } from './errors.ts';
import { readMessage, readSince } from './history.ts';
import { isOpenedTopic } from './ids.ts';
import type { Incoming } from './incoming.ts';
import type { Rooms } from './rooms.ts';

const Attempt = z.object({
  /** When it was first tried. */
  at: z.number(),
  /** If Feishu took it, that was after this time on Feishu's clock. */
  after: z.number(),
  /** The `gist` of each form in which the message was tried. */
  gists: z.array(z.string()),
  /** An attempt before these may have arrived, and history could not say. */
  mayRepeat: z.boolean().optional(),
});
type Attempt = z.infer<typeof Attempt>;

/** Feishu drops a repeated uuid for an hour. */
const RECOGNISED_MS = 55 * 60_000;
/** How far this machine's clock may be ahead of Feishu's. */
const SKEW_MS = 5 * 60_000;

type MessageBody = Pick<Incoming, 'type' | 'content'>;

/** A digest of a message's words or file name, to find it in history. Its JSON would not do: Feishu reorders keys. */
function gist({ type, content }: MessageBody): string {
  const { text, attachments } = readContent({ id: '', type, content, mentions: [] });
  return digest(JSON.stringify([type, text.split('\n').sort(), attachments.map(({ name }) => name)]));
}

/** Messages that Feishu may have taken without saying so. Once their uuid has expired, only history can tell. */
export class Attempts {
  private readonly stored: Collection<Attempt>;
  /** When Feishu created the latest message that it confirmed. */
  private confirmedAt = 0;

  constructor(private readonly deps: { api: Api; rooms: Rooms; store: Store; log: Log }) {
    this.stored = deps.store.collection('feishu-attempts', Attempt);
  }

  /** Resolves to the message that an earlier attempt made, or else to the one that `send` makes. */
  async once(
    envelope: Envelope,
    message: MessageBody,
    send: (mayRepeat: boolean) => Promise<Pick<Incoming, 'id' | 'sentAt'>>,
  ): Promise<string> {
    const { uuid } = envelope;
    const earlier = this.stored.get(uuid);
    const expired = earlier && Date.now() - earlier.at > RECOGNISED_MS;
    const looked = expired ? await this.find(envelope, earlier) : undefined;
    const found = looked === 'unreadable' ? undefined : looked;
    const mayRepeat = expired ? looked === 'unreadable' : Boolean(earlier?.mayRepeat);
    if (!found) this.record(uuid, gist(message), mayRepeat, expired ? undefined : earlier);
    const { id, sentAt } = found ?? (await send(mayRepeat));
    this.confirmedAt = Math.max(this.confirmedAt, sentAt);
    // Keep the record until the caller has stored the message's id.
    setImmediate(() => this.tryToStore(() => this.stored.delete(uuid)));
    return id;
  }

  private record(uuid: string, form: string, mayRepeat: boolean, earlier?: Attempt): void {
    const now = Date.now();
    const { at, after, gists } = earlier ?? { at: now, after: Math.max(this.confirmedAt, now - SKEW_MS), gists: [] };
    if (!gists.includes(form))
      this.tryToStore(() => this.stored.put(uuid, { at, after, gists: [...gists, form], mayRepeat }));
  }

  /** Sending goes on when the disk is full. */
  private tryToStore(write: () => void): void {
    tryOrLog(this.deps.log, 'could not store an attempt to send', write);
  }

  private async find(
    { chat, replyTo }: Envelope,
    { after, gists }: Attempt,
  ): Promise<Incoming | 'unreadable' | undefined> {
    const { api, rooms, log } = this.deps;
    const { room, topic } = parseChatId(chat);
    try {
      const known = topic && !isOpenedTopic(topic) ? topic : undefined;
      const inThread = replyTo ?? topic;
      const thread = known ?? (inThread && (await readMessage(api, inThread))?.thread);
      const recent = await readSince(api, rooms.direct(room)?.id ?? room, thread ? [thread] : [], after + 1);
      const inPlace = (other: Incoming): boolean =>
        other.parent === undefined || (thread ? other.thread === thread : other.parent === replyTo);
      return recent.find((other) => !other.person && inPlace(other) && gists.includes(gist(other)));
    } catch (err) {
      if (!hasFault(err, 'scope', 'invalid')) throw err;
      log.warn({ err, chat }, 'could not look for an unconfirmed message, so it is sent again');
      return 'unreadable';
    }
  }
}
