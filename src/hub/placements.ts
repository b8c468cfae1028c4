import * as z from 'zod';
import type { Person } from '../../cards/card.ts';
import { type ChatId, roomOf } from '../chat/channel.ts';
import type { Chats } from '../chat/chats.ts';
import { choiceKey } from '../chat/personal-choices.ts';
import type { Collection } from '../store/collection.ts';
import type { Marks } from '../store/marks.ts';
import type { Store } from '../store/store.ts';

/** Stands for the hub wherever a machine's name is stored, so that the hub can be renamed. */
export const HUB = '';

const Placement = z.object({ machine: z.string(), earlier: z.array(z.string()) });

/** Which machine serves each chat, and which one each message belongs to. */
export class Placements {
  private readonly byChat: Collection<z.infer<typeof Placement>>;
  /** What each person last chose in each group. */
  private readonly choices: Collection<string>;
  private readonly byMessage: Marks;
  private readonly byCard: Marks;

  constructor(
    store: Store,
    private readonly chats: Pick<Chats, 'get'>,
  ) {
    this.byChat = store.collection('machine-chats', Placement);
    this.choices = store.collection('machine-choices', z.string());
    this.byMessage = store.marks('machine-messages');
    this.byCard = store.marks('machine-cards');
  }

  /** A new topic goes where this person last chose in its group, or else where the group is. */
  machineOf(chat: ChatId, person: Person): string {
    const placed = this.byChat.get(chat);
    if (placed) return placed.machine;
    if (!this.isNewTopic(chat)) return HUB;
    return this.choices.get(choiceKey(chat, person)) ?? this.byChat.get(roomOf(chat))?.machine ?? HUB;
  }

  /** The machines that served this chat before, and may have work left in it. */
  earlierOf(chat: ChatId): string[] {
    return this.byChat.get(chat)?.earlier ?? [];
  }

  /** Keeps a new topic on this machine, wherever its group moves later. */
  pinTopic(chat: ChatId, machine: string): void {
    if (this.isNewTopic(chat)) this.byChat.put(chat, { machine, earlier: [] });
  }

  move(chat: ChatId, machine: string, by: Person): void {
    const earlier = new Set([...this.earlierOf(chat), this.machineOf(chat, by)]);
    earlier.delete(machine);
    this.byChat.put(chat, { machine, earlier: [...earlier] });
    this.choices.put(choiceKey(chat, by), machine);
  }

  /** The machine that a person's message was passed to. */
  ownerOf(message: string): string | undefined {
    return this.byMessage.get(message);
  }

  assign(message: string, machine: string): void {
    this.byMessage.add(message, machine);
  }

  /** The machine that made a card, even if it has since been removed. */
  makerOf(card: string): string | undefined {
    return this.byCard.get(card);
  }

  noteMaker(card: string, machine: string): void {
    this.byCard.add(card, machine);
  }

  private isNewTopic(chat: ChatId): boolean {
    return chat !== roomOf(chat) && !this.byChat.has(chat) && this.chats.get(chat).record.awaitsStarter === true;
  }
}
