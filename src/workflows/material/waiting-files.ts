// Files that came without words for the agent, and wait in the chat's record for some.
import {
  attachmentRecalledCard,
  attachmentsCard,
  attachmentsGoneCard,
  intakeWords,
} from '../../../cards/basics/intake.ts';
import type { Attachment, Message } from '../../chat/channel.ts';
import type { Chats, WaitingAttachment } from '../../chat/chats.ts';
import type { Outbox } from '../../chat/outbox.ts';
import type { Context } from '../../chat/workflow.ts';
import { digest } from '../../store/store.ts';

const WAITING_LIMIT = 30;
/** A picture cannot mention the bot, so in a group it goes with what its sender says to the bot soon after. */
const UNADDRESSED_MS = 10 * 60 * 1000;

/** Not the time of arrival: a machine that has been offline gets a whole day's messages at once. */
const timeOf = (message?: Message): number => message?.firstSentAt ?? message?.sentAt ?? Date.now();

const waitsFor = ({ addressed, at }: WaitingAttachment, message?: Message): boolean =>
  addressed || Math.abs(timeOf(message) - at) < UNADDRESSED_MS;

const noticeKey = ({ message }: Pick<Attachment, 'message'>): string => `attachments/${message}`;

/** What was shown to colleagues in one thread does not follow its sender out of it. */
const belongs = ({ addressed, thread }: WaitingAttachment, message?: Message): boolean =>
  addressed || !thread || thread === message?.thread;

export const waitingFor = ({ chat, person, message }: Context): WaitingAttachment[] =>
  chat.record.attachments.filter(
    (other) => other.sender === person.id && waitsFor(other, message) && belongs(other, message),
  );

export function keepFiles(ctx: Context, message: Message): void {
  const { id, addressed, thread } = message;
  const { chat, person } = ctx;
  const others = chat.record.attachments.filter((other) => other.attachment.message !== id);
  const at = timeOf(message);
  const all = [
    ...others,
    ...filesOf(message).map((attachment) => ({ sender: person.id, attachment, addressed, thread, at })),
  ];
  const own = all.filter(({ sender }) => sender === person.id);
  const waiting = own.filter((other) => waitsFor(other, message));
  if (waiting.length > WAITING_LIMIT && addressed) throw intakeWords.refusal((t) => t.tooMany(WAITING_LIMIT));
  // People also share albums that are none of the bot's business.
  const surplus = own.filter((other) => !other.addressed).slice(0, Math.max(0, own.length - WAITING_LIMIT));
  chat.update((record) => Object.assign(record, { attachments: all.filter((other) => !surplus.includes(other)) }));
}

/** One card counts all of a person's files. */
export function showWaiting(outbox: Outbox, ctx: Context): void {
  const own = waitingFor(ctx);
  if (own[0]) outbox.show(noticeKey(own[0].attachment), ctx.address, attachmentsCard(ctx.lang, own.length));
}

export function forgetFiles({ chat }: Context, attachments: Attachment[]): void {
  const isNamed = ({ attachment }: WaitingAttachment): boolean => attachments.some(({ key }) => key === attachment.key);
  if (!chat.record.attachments.some(isNamed)) return;
  chat.update((record) => {
    record.attachments = record.attachments.filter((other) => !isNamed(other));
  });
}

/** Their card must not go on offering to send them. */
export function filesSent(outbox: Outbox, ctx: Context, attachments: Attachment[]): void {
  forgetFiles(ctx, attachments);
  for (const key of attachments.map(noticeKey)) {
    if (outbox.get(digest(key))?.uses.length === 0) outbox.show(key, ctx.address, attachmentsGoneCard(ctx.lang));
  }
}

/** Nor must it offer to send a file that has been recalled. */
export function fileRecalled(outbox: Outbox, chats: Chats, message: string): void {
  const key = noticeKey({ message });
  const notice = outbox.get(digest(key));
  if (!notice || notice.uses.length > 0 || notice.card.actions.length === 0) return;
  outbox.show(key, { chat: notice.chat }, attachmentRecalledCard(chats.get(notice.chat).lang));
}

/** A link is a part of its text, and does not wait without it. */
export const filesOf = ({ attachments }: Message): Attachment[] =>
  attachments.filter(({ kind }) => kind !== 'document');

/** Keeps the files of a message that had no use for them, and says so. */
export function setAside(outbox: Outbox, ctx: Context, message: Message): void {
  if (filesOf(message).length === 0) return;
  keepFiles(ctx, { ...message, addressed: true });
  showWaiting(outbox, ctx);
}
