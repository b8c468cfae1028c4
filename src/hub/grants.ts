import type { Person } from '../../cards/card.ts';
import { chatId, openIdOf } from '../channels/feishu/ids.ts';
import { type Attachment, type ChatId, type Message, roomOf } from '../chat/channel.ts';
import type { Marks } from '../store/marks.ts';
import { digest, type Store } from '../store/store.ts';

/**
 * `chat`: it may write there. `heard`: the message was passed to it. `own`: it sent the message.
 * `quoted`: a message passed to it replied to this one. `attachment`: it may download this.
 */
type Right = 'chat' | 'heard' | 'own' | 'quoted' | 'attachment';

/** A document is named by its key alone, so the right to one attachment of a message is no right to another. */
const attachmentId = ({ message, kind, key, partOf }: Attachment): string => [message, kind, key, partOf].join('\n');

/** What one machine may touch: only what the hub has passed to it, and what it has sent itself. */
export class Grants {
  /** Kept for good, since a schedule may report to a chat that has been silent for months. */
  private readonly chats: Marks;
  /** A message's mark holds its chat. */
  private readonly messages: Marks;

  constructor(store: Store) {
    this.chats = store.marks('chats');
    this.messages = store.marks('messages');
  }

  /** Grants all that comes with a message. That includes a topic's group, where any new topic has to be opened. */
  allowMessage({ id, chat, sender, parent, attachments }: Message): void {
    for (const place of new Set([chat, roomOf(chat)])) this.allowChat(place);
    this.allowPerson(sender);
    this.add('heard', id, chat);
    if (parent) this.add('quoted', parent);
    this.allowAttachments(attachments);
  }

  /** Lets the machine write to this person's direct chat, as `/terminal` does. */
  allowPerson(person: Person): void {
    this.allowChat(chatId(openIdOf(person)));
  }

  sent(message: string, chat: ChatId): void {
    this.add('own', message, chat);
  }

  allowChat(chat: ChatId): void {
    if (!this.mayWriteTo(chat)) this.add('chat', chat);
  }

  allowAttachments(attachments: Attachment[] = []): void {
    for (const attachment of attachments) this.add('attachment', attachmentId(attachment));
  }

  mayWriteTo(chat: ChatId): boolean {
    return this.get('chat', chat) !== undefined;
  }

  mayRead(message: string): boolean {
    return (this.chatOf(message) ?? this.get('quoted', message)) !== undefined;
  }

  mayDownload(attachment: Attachment): boolean {
    return this.get('attachment', attachmentId(attachment)) !== undefined;
  }

  /** The chat of a message that it was passed, or has sent. */
  chatOf(message: string): ChatId | undefined {
    return this.get('heard', message) ?? this.chatOfOwn(message);
  }

  chatOfOwn(message: string): ChatId | undefined {
    return this.get('own', message);
  }

  private add(right: Right, id: string, text = ''): void {
    this.marksFor(right).add(digest(`${right}\n${id}`), text);
  }

  private get(right: Right, id: string): string | undefined {
    return this.marksFor(right).get(digest(`${right}\n${id}`));
  }

  private marksFor(right: Right): Marks {
    return right === 'chat' ? this.chats : this.messages;
  }
}
