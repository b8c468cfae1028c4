// What waits in a chat's own record: held messages, files without text, and cards that ask before something starts.
import { buttonsOf, type Card } from '../../cards/card.ts';
import { withdrawnCard } from '../../cards/chat.ts';
import { digest } from '../store/store.ts';
import type { Chat, Confirmation } from './chats.ts';
import { originOf, titleOf } from './input.ts';
import type { Outbox } from './outbox.ts';
import type { TakeBack } from './take-back.ts';

/** How many confirmations a chat remembers. Older ones have long scrolled out of sight. */
const CONFIRMATIONS_KEPT = 100;

/** Whether the card waits for a click to go ahead with what was asked. A menu of commands does not. */
export const isConfirmation = (card: Card): boolean =>
  card.title.tone === 'waiting' &&
  buttonsOf(card).some(({ decides, intent }) => decides && intent.action !== 'command' && intent.action !== 'dismiss');

/** The confirmation's card, unless it has been decided or now shows something else. */
function openCard(outbox: Outbox, { key }: Confirmation): Card | undefined {
  const outgoing = outbox.get(digest(key));
  const open = outgoing && isConfirmation(outgoing.card) && !outgoing.uses.some(({ decides }) => decides);
  return open ? outgoing.card : undefined;
}

export function rememberConfirmation(outbox: Outbox, chat: Chat, confirmation: Confirmation): void {
  const others = chat.record.confirmations.filter((other) => other.key !== confirmation.key && openCard(outbox, other));
  chat.update((record) => {
    record.confirmations = [...others, confirmation].slice(-CONFIRMATIONS_KEPT);
  });
}

export function dropWaiting(outbox: Outbox, chat: Chat, takeBack: TakeBack): void {
  const { id, record } = chat;
  const held = record.held.filter(({ input }) => takeBack.covers(originOf(input)));
  const confirmations = record.confirmations.filter((confirmation) => takeBack.covers({ ...confirmation, chat: id }));
  // A file starts nothing by itself, and people send one, stop the turn, and then say what to do with it.
  const files = record.attachments.filter(
    ({ sender, attachment }) =>
      takeBack.reason !== 'stop' && takeBack.covers({ chat: id, asker: { id: sender }, replyTo: attachment.message }),
  );
  if (held.length + confirmations.length + files.length === 0) return;

  for (const confirmation of confirmations) {
    const card = openCard(outbox, confirmation);
    if (!card) continue;
    outbox.show(confirmation.key, { chat: id }, withdrawnCard(chat.lang, card, takeBack.reason));
    takeBack.dropped({ ...confirmation, chat: id }, confirmation.title);
  }
  chat.update((next) => {
    next.held = record.held.filter((other) => !held.includes(other));
    next.confirmations = record.confirmations.filter((other) => !confirmations.includes(other));
    next.attachments = record.attachments.filter((other) => !files.includes(other));
  });
  for (const { input } of held) takeBack.dropped(originOf(input), titleOf(input));
}
