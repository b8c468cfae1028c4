import * as z from 'zod';
import type { Access } from '../../chat/access.ts';
import { type ChatId, type Message, roomOf } from '../../chat/channel.ts';
import { MessageSchema } from '../../chat/message.ts';
import type { TakeBacks } from '../../chat/take-back.ts';
import type { Collection } from '../../store/collection.ts';
import { digest, type Store } from '../../store/store.ts';

export const DISCUSSION_LIMIT = 200;

const Discussion = z.object({
  messages: z.array(MessageSchema),
  /** How many earlier ones no longer fit. */
  dropped: z.number(),
});
export type Discussion = z.infer<typeof Discussion>;

type Place = Pick<Message, 'chat' | 'thread'>;

const isTopic = (chat: ChatId): boolean => chat !== roomOf(chat);

/** A topic has one discussion. A group has one of its own, and one for each thread. */
const keyOf = ({ chat, thread }: Place): string => `${digest(chat)}-${thread && !isTopic(chat) ? digest(thread) : ''}`;

/** What members have said to each other since an agent was last spoken to in the same place. */
export class Discussions {
  private readonly stored: Collection<Discussion>;
  private readonly choices: Collection<boolean>;

  constructor(
    private readonly deps: { store: Store; access: Pick<Access, 'has'>; takeBacks: Pick<TakeBacks, 'wasRecalled'> },
  ) {
    this.stored = deps.store.collection('discussions', Discussion);
    this.choices = deps.store.collection('listening', z.boolean());
  }

  /** Topics and threads are listened to, unless someone has chosen otherwise there or for the whole group. */
  listens({ chat, thread }: Place): boolean {
    return this.choices.get(chat) ?? this.choices.get(roomOf(chat)) ?? (isTopic(chat) || thread !== undefined);
  }

  choose(chat: ChatId, listens: boolean): void {
    this.choices.put(chat, listens);
    if (listens) return;
    for (const key of this.stored.ids()) if (key.startsWith(keyOf({ chat }))) this.stored.delete(key);
  }

  add(message: Message): void {
    if (!this.listens(message)) return;
    const { messages, dropped } = this.stored.get(keyOf(message)) ?? { messages: [], dropped: 0 };
    if (messages.some(({ id }) => id === message.id)) return;
    const all = [...messages, message];
    const kept = all.slice(-DISCUSSION_LIMIT);
    this.stored.put(keyOf(message), { messages: kept, dropped: dropped + all.length - kept.length });
  }

  /** Without what has been recalled since, or was said by someone who is no longer a member. */
  at(place: Place): Discussion {
    const { access, takeBacks } = this.deps;
    const stored = this.stored.get(keyOf(place));
    if (!stored || !this.listens(place)) return { messages: [], dropped: 0 };
    const stands = ({ id, sender }: Message): boolean => !takeBacks.wasRecalled(id) && access.has(sender, 'member');
    return { ...stored, messages: stored.messages.filter(stands) };
  }

  clear(place: Place): void {
    this.stored.delete(keyOf(place));
  }

  /** The discussion that led up to a new topic belongs to its first task. */
  move(from: Place, topic: ChatId): void {
    const discussion = this.at(from);
    if (discussion.messages.length > 0) this.stored.put(keyOf({ chat: topic }), discussion);
    this.clear(from);
  }
}
