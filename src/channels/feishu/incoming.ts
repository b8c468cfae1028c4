import * as z from 'zod';
import type { FormValues } from '../../../cards/card.ts';
import type { Click } from '../../chat/channel.ts';
import { buttonNamed, chatId, personId } from './ids.ts';

/** A Feishu message, whether it came as an event or from history. */
export interface Incoming {
  id: string;
  room: string;
  /** Empty for bots, system notices and recalled messages. */
  person: string;
  type: string;
  content: string;
  mentions: { key: string; id: string; name: string }[];
  parent?: string;
  root?: string;
  thread?: string;
  sentAt: number;
  /** Only history can say so. */
  recalled?: boolean;
  senderName?: string;
  /** The merged forward that holds it. */
  inForward?: string;
}

const optional = z
  .string()
  .nullish()
  .transform((value) => value || undefined);

const OpenId = z.object({ open_id: optional }).transform(({ open_id }) => open_id ?? '');

const Common = z.object({
  message_id: z.string(),
  chat_id: z.string(),
  create_time: z.coerce.number(),
  parent_id: optional,
  root_id: optional,
  thread_id: optional,
  mentions: z.array(z.object({ key: z.string(), id: z.string().or(OpenId), name: z.string().default('') })).nullish(),
});

const common = (message: z.infer<typeof Common>): Omit<Incoming, 'person' | 'type' | 'content'> => ({
  id: message.message_id,
  room: message.chat_id,
  mentions: message.mentions ?? [],
  parent: message.parent_id,
  root: message.root_id,
  thread: message.thread_id,
  sentAt: message.create_time,
});

export const MessageEvent: z.ZodType<Incoming & { direct: boolean }> = z
  .object({
    sender: z.object({ sender_id: OpenId.nullish(), sender_type: z.string() }),
    message: Common.extend({ chat_type: z.string(), message_type: z.string(), content: z.string() }),
  })
  .transform(({ sender, message }) => ({
    ...common(message),
    person: (sender.sender_type === 'user' && sender.sender_id) || '',
    type: message.message_type,
    content: message.content,
    direct: message.chat_type === 'p2p',
  }));

export const HistoryItem: z.ZodType<Incoming> = Common.extend({
  msg_type: z.string(),
  deleted: z.boolean().optional(),
  upper_message_id: optional,
  // The parts of a forward may not say which chat they came from.
  chat_id: z.string().default(''),
  sender: z.object({ id: optional, sender_type: optional, sender_name: optional }).nullish(),
  body: z.object({ content: optional }).nullish(),
}).transform((item) => ({
  ...common(item),
  person: (!item.deleted && item.msg_type !== 'system' && item.sender?.sender_type === 'user' && item.sender.id) || '',
  recalled: item.deleted,
  senderName: item.sender?.sender_name,
  inForward: item.upper_message_id,
  type: item.msg_type,
  content: item.body?.content ?? '',
}));

export const RecallEvent = z.object({ message_id: z.string() });

const Form: z.ZodType<FormValues> = z.record(
  z.string(),
  z.array(z.string()).or(z.unknown().transform((value) => String(value ?? ''))),
);

export const ClickEvent: z.ZodType<Click> = z
  .object({
    operator: OpenId,
    context: z.object({ open_message_id: z.string(), open_chat_id: z.string() }),
    action: z.object({
      value: z.object({ id: z.string() }).catch({ id: '' }),
      name: optional,
      form_value: Form.nullish(),
    }),
  })
  .transform(({ operator, context, action }) => ({
    message: context.open_message_id,
    room: chatId(context.open_chat_id),
    person: { id: personId(operator) },
    button: action.value.id || buttonNamed(action.name ?? ''),
    form: action.form_value ?? undefined,
  }));
