import { errorCard } from '../../cards/common.ts';
import { machineWords, offlineCard, removedCard, vanishedCard } from '../../cards/machines/cards.ts';
import type { Lang } from '../../cards/wording.ts';
import type { ChatId, Message } from '../chat/channel.ts';
import type { Needs } from './needs.ts';
import type { Presence } from './presence.ts';
import { tell } from './tell.ts';

/** A chat is told this often, at most, that its messages are being kept. */
const TELL_EVERY_MS = 600_000;

/** Tells chats that a machine is offline, gone or unable to take a message, since it cannot tell them itself. */
export class Absences {
  constructor(private readonly deps: Needs<'access' | 'chats' | 'outbox'>) {}

  /** The machine is offline, so the message is being kept for it. */
  offline({ name, seenAt, mismatch }: Presence, { id, chat, sender, sentAt }: Message): void {
    const key = `offline/${name}/${chat}/${seenAt}/${Math.floor(sentAt / TELL_EVERY_MS)}`;
    const card = offlineCard(this.langOf(chat), name, this.deps.access.has(sender, 'member'), mismatch);
    tell(this.deps.outbox, key, { chat, replyTo: id }, card);
  }

  /** The machine went offline while a card in this chat showed it at work. */
  vanished({ name, seenAt }: Presence, chat: ChatId): void {
    tell(this.deps.outbox, `vanished/${name}/${chat}/${seenAt}`, { chat }, vanishedCard(this.langOf(chat), name));
  }

  removed(name: string, { id, chat, sender }: Message): void {
    const card = removedCard(this.langOf(chat), name, this.deps.access.has(sender, 'member'));
    tell(this.deps.outbox, `${id}/removed`, { chat, replyTo: id }, card);
  }

  tooLarge(name: string, { id, chat }: Message): void {
    const refusal = machineWords.refusal((t) => t.tooLarge(name));
    tell(this.deps.outbox, `${id}/error`, { chat, replyTo: id }, errorCard(this.langOf(chat), refusal));
  }

  private langOf(chat: ChatId): Lang {
    return this.deps.chats.get(chat).lang;
  }
}
